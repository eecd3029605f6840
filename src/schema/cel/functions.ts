import { type CelType, DYN, parseTypes } from './types.ts';
import type { Value } from './values.ts';

/** Called only with arguments of the types in its signature; a method gets its receiver first. */
type Implementation = (...args: never[]) => Value;

/** From the sizes of the arguments: the actual ones while running, the greatest possible ones when estimating. */
export type BySize = (first: number, second: number, third: number) => number;

export interface Pricing {
  /** One unit if left out. */
  readonly cost?: BySize;
  /** The greatest size of the result, where the real server can estimate one. */
  readonly size?: BySize;
}

/**
 * Functions by signature: `size(string): int`, or for a method `string#charAt(int): string`.
 * `A` and `B` stand for any type, as in `list<A>#first(): optional<A>`.
 */
export type Library = Readonly<Record<string, Implementation | Definition>>;

/** `instantiate` is called once for each place that calls the function, which may then remember things. */
type Definition = Pricing & ({ readonly run: Implementation } | { readonly instantiate: () => Implementation });

export interface Overload extends Pricing {
  readonly method: boolean;
  readonly params: readonly CelType[];
  readonly result: CelType;
  readonly instantiate: () => (...args: Value[]) => Value;
}

export type Functions = ReadonlyMap<string, readonly Overload[]>;

export function declareFunctions(libraries: readonly Library[], base: Functions = new Map()): Functions {
  const functions = new Map(base);
  for (const [signature, definition] of libraries.flatMap((library) => Object.entries(library))) {
    const [, receiver = '', name = '', params, result = ''] = /^(?:(.+)#)?(.+)\((.*)\): (.+)$/.exec(signature) ?? [];
    const full = typeof definition === 'function' ? { run: definition } : definition;
    const overload = {
      ...full,
      method: receiver !== '',
      params: parseTypes(`${receiver} ${params}`),
      result: parseTypes(result)[0] ?? DYN,
      instantiate: ('run' in full ? () => full.run : full.instantiate) as Overload['instantiate'],
    };
    functions.set(name, [...(functions.get(name) ?? []), overload]);
  }
  return functions;
}

/** One library from the same functions for each of several types or names. */
export function forEach<T>(variants: readonly T[], library: (variant: T) => Library): Library {
  return Object.fromEntries(variants.flatMap((variant) => Object.entries(library(variant))));
}

/** The cost of reading text once. */
export const scan = (size: number): number => Math.ceil(size * 0.1);

/** Unknown sizes are infinite, and nothing times any of them is still nothing. */
export const times = (a: number, b: number): number => (a === 0 || b === 0 ? 0 : a * b);
