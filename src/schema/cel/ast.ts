import type { Value } from './values.ts';

/** `at` is the offset in the source that an error about the expression points to. */
export type Expr = Literal | Identifier | Select | Call | ListLiteral | MapLiteral | Loop | Let;

export interface Literal {
  readonly kind: 'literal';
  readonly at: number;
  readonly value: Value;
}

export interface Identifier {
  readonly kind: 'identifier';
  readonly at: number;
  readonly name: string;
}

/** `a.b`, `a.?b` or `has(a.b)`. */
export interface Select {
  readonly kind: 'select';
  readonly at: number;
  readonly operand: Expr;
  readonly field: string;
  readonly mode: 'value' | 'optional' | 'presence';
}

/** Operators are calls too, under names such as `_+_`. */
export interface Call {
  readonly kind: 'call';
  readonly at: number;
  readonly name: string;
  readonly target?: Expr;
  readonly args: readonly Expr[];
}

/** An optional item (`[?a]`, `{?k: a}`) is left out when it has no value. */
export interface Item {
  readonly value: Expr;
  readonly optional: boolean;
}

export interface ListLiteral {
  readonly kind: 'list';
  readonly at: number;
  readonly items: readonly Item[];
}

export interface MapLiteral {
  readonly kind: 'map';
  readonly at: number;
  readonly entries: readonly (Item & { readonly key: Expr })[];
}

/** Every macro that goes through a list or map. With two variables, the first is the index or key. */
export interface Loop {
  readonly kind: 'loop';
  readonly at: number;
  readonly result: 'all' | 'exists' | 'existsOne' | 'list' | 'map' | 'entries';
  readonly range: Expr;
  readonly variables: readonly string[];
  readonly filter?: Expr;
  readonly body: Expr;
}

/** The macros that give one value a name. */
export interface Let {
  readonly kind: 'let';
  readonly at: number;
  readonly macro: 'bind' | 'optMap' | 'optFlatMap';
  readonly variable: string;
  readonly value: Expr;
  readonly body: Expr;
}

/** `a.b.c`, if that is all the expression is. */
export function dottedName(expr: Expr): string | undefined {
  if (expr.kind === 'identifier') return expr.name;
  if (expr.kind !== 'select' || expr.mode !== 'value') return undefined;
  const prefix = dottedName(expr.operand);
  return prefix && `${prefix}.${expr.field}`;
}
