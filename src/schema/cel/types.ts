// The static types of CEL. A type made from a schema also says how to read the JSON that it describes.

export interface CelType {
  readonly name: string;
  readonly params: readonly CelType[];
  /** An object's fields, by the names that expressions use. */
  readonly fields?: ReadonlyMap<string, CelField>;
  /** The most characters, items or entries that a value can have, for estimating cost. */
  readonly maxSize?: number;
  /** Marks a list whose order does not matter: the fields that identify an item, or none for a set. */
  readonly listKeys?: readonly string[];
}

export interface CelField {
  /** The name in JSON, which may be no identifier. */
  readonly key: string;
  readonly type: CelType;
}

export const namedType = (name: string, ...params: CelType[]): CelType => ({ name, params });

export const DYN = namedType('dyn');
export const BOOL = namedType('bool');
export const INT = namedType('int');
export const DOUBLE = namedType('double');
export const STRING = namedType('string');
export const BYTES = namedType('bytes');
const NULL = namedType('null_type');
export const TIMESTAMP = namedType('google.protobuf.Timestamp');
export const DURATION = namedType('google.protobuf.Duration');
/** The type of an expression that has already been reported, which fits anywhere. */
export const ERROR = namedType('!error!');

export const listOf = (item: CelType): CelType => namedType('list', item);
export const mapOf = (key: CelType, value: CelType): CelType => namedType('map', key, value);
export const optionalOf = (value: CelType): CelType => namedType('optional_type', value);

export function objectType(name: string, fields: Readonly<Record<string, CelType>>): CelType {
  return { name, params: [], fields: new Map(Object.entries(fields).map(([key, type]) => [key, { key, type }])) };
}

export const paramOf = (type: CelType, index: number): CelType => type.params[index] ?? DYN;

/** `A` and `B` in signatures, and the numbered copies that the checker makes of them. */
export const isVariable = ({ name }: CelType): boolean => name === 'A' || name === 'B' || name.startsWith('_var');

export const isDynamic = (type: CelType): boolean => type.name === DYN.name || type === ERROR;

const SHORT_NAMES: Readonly<Record<string, CelType>> = { timestamp: TIMESTAMP, duration: DURATION, null: NULL };

/** A type as error messages show it. */
export function formatType(type: CelType): string {
  if (type.params.length > 0) return `${type.name}(${type.params.map(formatType).join(', ')})`;
  return Object.keys(SHORT_NAMES).find((short) => SHORT_NAMES[short]?.name === type.name) ?? type.name;
}

/** Reads a list of types as signatures write them: `string, map<string, list<A>>`. */
export function parseTypes(text: string): CelType[] {
  const tokens = text.match(/[\w.]+|[<>]/g) ?? [];
  const readList = (): CelType[] => {
    const types: CelType[] = [];
    for (let name = tokens.shift(); name !== undefined && name !== '>'; name = tokens.shift()) {
      const params = tokens[0] === '<' && tokens.shift() ? readList() : [];
      types.push(SHORT_NAMES[name] ?? namedType(name === 'optional' ? 'optional_type' : name, ...params));
    }
    return types;
  };
  return readList();
}

export function sameType(a: CelType, b: CelType): boolean {
  return a.name === b.name && a.params.every((param, index) => sameType(param, paramOf(b, index)));
}

const NEVER_NULL = new Set(['bool', 'int', 'uint', 'double', 'string', 'bytes', 'list', 'map', 'type']);

/** What the type variables of one expression have been found to stand for. */
export class Substitutions {
  readonly #bound = new Map<string, CelType>();
  #variables = 0;

  fresh(): CelType {
    return namedType(`_var${this.#variables++}`);
  }

  /** The types with variables of their own, so that two calls of one function do not constrain each other. */
  instantiate(types: readonly CelType[]): CelType[] {
    const copies = new Map<string, CelType>();
    const copy = (type: CelType): CelType => {
      if (!isVariable(type)) return type.params.length === 0 ? type : namedType(type.name, ...type.params.map(copy));
      if (!copies.has(type.name)) copies.set(type.name, this.fresh());
      return copies.get(type.name) ?? type;
    };
    return types.map(copy);
  }

  /** With `unknown`, variables that are still free become that type. */
  resolve(type: CelType, unknown?: CelType): CelType {
    if (isVariable(type)) {
      const bound = this.#bound.get(type.name);
      return bound ? this.resolve(bound, unknown) : (unknown ?? type);
    }
    if (type.params.length === 0) return type;
    return { ...type, params: type.params.map((param) => this.resolve(param, unknown)) };
  }

  /** Whether each actual type fits the wanted one. Binds variables only if they all do. */
  unify(actual: readonly CelType[], wanted: readonly CelType[]): boolean {
    const undo: [string, CelType | undefined][] = [];
    if (this.#fitAll(actual, wanted, undo)) return true;
    for (const [name, before] of undo.reverse()) {
      if (before) this.#bound.set(name, before);
      else this.#bound.delete(name);
    }
    return false;
  }

  #fitAll(left: readonly CelType[], right: readonly CelType[], undo: [string, CelType | undefined][]): boolean {
    return left.length === right.length && left.every((type, index) => this.#fit(type, right[index] ?? DYN, undo));
  }

  #fit(a: CelType, b: CelType, undo: [string, CelType | undefined][]): boolean {
    if (isVariable(b)) return this.#bind(b, a, undo);
    if (isVariable(a)) return this.#bind(a, b, undo);
    if (isDynamic(a) || isDynamic(b)) return true;
    if (a.name === NULL.name) return !NEVER_NULL.has(b.name);
    if (b.name === NULL.name) return !NEVER_NULL.has(a.name);
    return a.name === b.name && (a.name === 'type' || this.#fitAll(a.params, b.params, undo));
  }

  #bind(variable: CelType, type: CelType, undo: [string, CelType | undefined][]): boolean {
    const before = this.#bound.get(variable.name);
    if (before && !this.#fit(type, before, undo)) return false;
    const resolved = this.resolve(before ? mostGeneral(before, type) : type);
    if (resolved.name === variable.name) return true;
    if (mentions(resolved, variable.name)) return false;
    undo.push([variable.name, before]);
    this.#bound.set(variable.name, resolved);
    return true;
  }
}

function mentions(type: CelType, name: string): boolean {
  return type.name === name || type.params.some((param) => mentions(param, name));
}

/** The less specific of two types that fit each other. */
export function mostGeneral(a: CelType, b: CelType): CelType {
  if (isDynamic(b)) return b;
  if (a.name === NULL.name) return b;
  if (a.name !== b.name || a.params.length === 0) return a;
  return { ...a, params: a.params.map((param, index) => mostGeneral(param, paramOf(b, index))) };
}
