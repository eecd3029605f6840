import { own } from '../../kube/json.ts';
import { type Call, dottedName, type Expr, type Item, type Let, type Loop, type Select } from './ast.ts';
import { CompileError, type Issue } from './errors.ts';
import type { Functions, Overload } from './functions.ts';
import { checkLiteralArguments } from './literals.ts';
import {
  BOOL,
  type CelType,
  DYN,
  ERROR,
  formatType,
  INT,
  isDynamic,
  isVariable,
  listOf,
  mapOf,
  mostGeneral,
  namedType,
  optionalOf,
  paramOf,
  Substitutions,
  sameType,
} from './types.ts';
import { typeNameOf } from './values.ts';

export interface ResolvedCall {
  /** Those that the arguments may turn out to fit. */
  readonly overloads: readonly Overload[];
  /** With the receiver first, if there is one. */
  readonly args: readonly Expr[];
}

/** An expression and what its parts refer to. Any other identifier is a macro's variable. */
export interface Checked {
  readonly root: Expr;
  readonly variables: ReadonlyMap<Expr, { readonly name: string; readonly type: CelType }>;
  readonly typeNames: ReadonlyMap<Expr, string>;
  readonly calls: ReadonlyMap<Expr, ResolvedCall>;
  typeOf(expr: Expr): CelType;
}

interface Declarations {
  readonly variables: Readonly<Record<string, CelType>>;
  readonly functions: Functions;
}

type Scope = ReadonlyMap<string, CelType>;

const TYPE_NAMES =
  /^(bool|u?int|double|string|bytes|list|map|type|(null|optional)_type|google\.protobuf\.(Timestamp|Duration)|net\.(IP|CIDR))$/;

class Checker implements Checked {
  readonly root: Expr;
  readonly variables = new Map<Expr, { name: string; type: CelType }>();
  readonly typeNames = new Map<Expr, string>();
  readonly calls = new Map<Expr, ResolvedCall>();
  readonly issues: Issue[] = [];
  /** Faults in literals, which are reported only if the types are sound. */
  readonly literalIssues: Issue[] = [];
  readonly #declared: Declarations;
  readonly #types = new Map<Expr, CelType>();
  readonly #substitutions = new Substitutions();
  /** The arguments of `format` are the one place where a list may mix types. */
  #formatDepth = 0;

  constructor(root: Expr, declared: Declarations) {
    this.root = root;
    this.#declared = declared;
    this.#check(root, new Map());
  }

  typeOf(expr: Expr): CelType {
    return this.#substitutions.resolve(this.#types.get(expr) ?? DYN, DYN);
  }

  #report({ at }: Expr, message: string): CelType {
    this.issues.push({ at, message });
    return ERROR;
  }

  #show(type: CelType): string {
    return formatType(this.#substitutions.resolve(type, DYN));
  }

  #mismatch(wanted: CelType, found: CelType): string {
    return `expected type '${this.#show(wanted)}' but found '${this.#show(found)}'`;
  }

  #expect(expr: Expr, wanted: CelType, scope: Scope): CelType {
    const found = this.#check(expr, scope);
    if (!this.#substitutions.unify([found], [wanted])) return this.#report(expr, this.#mismatch(wanted, found));
    return found;
  }

  #check(expr: Expr, scope: Scope): CelType {
    const type = this.#substitutions.resolve(this.#reference(expr, scope) ?? this.#infer(expr, scope));
    this.#types.set(expr, type);
    return type;
  }

  #reference(expr: Expr, scope: Scope): CelType | undefined {
    const name = dottedName(expr);
    if (name === undefined) return undefined;
    if (scope.has(name.replace(/\..*/, ''))) return scope.get(name);
    const type = own(this.#declared.variables, name);
    if (type) this.variables.set(expr, { name, type });
    if (type || !TYPE_NAMES.test(name)) return type;
    this.typeNames.set(expr, name);
    return namedType('type', namedType(name));
  }

  #undeclared(expr: Expr, name: string): CelType {
    return this.#report(expr, `undeclared reference to '${name}' (in container '')`);
  }

  #infer(expr: Expr, scope: Scope): CelType {
    switch (expr.kind) {
      case 'literal':
        return namedType(typeNameOf(expr.value));
      case 'identifier':
        return this.#undeclared(expr, expr.name);
      case 'select':
        return this.#select(expr, scope);
      case 'call':
        return this.#call(expr, scope);
      case 'list':
        return listOf(this.#common(expr.items, scope));
      case 'map': {
        const keys = expr.entries.map(({ key }) => ({ value: key, optional: false }));
        return mapOf(this.#common(keys, scope), this.#common(expr.entries, scope));
      }
      case 'loop':
        return this.#loop(expr, scope);
      case 'let':
        return this.#let(expr, scope);
    }
  }

  #unwrap(expr: Expr, scope: Scope): CelType {
    return paramOf(this.#expect(expr, optionalOf(DYN), scope), 0);
  }

  #common(items: readonly Item[], scope: Scope): CelType {
    let common: CelType | undefined;
    for (const { value, optional } of items) {
      const type = optional ? this.#unwrap(value, scope) : this.#check(value, scope);
      common ??= type;
      const fits = this.#substitutions.unify([type], [common]);
      if (!sameType(this.#substitutions.resolve(common, DYN), this.#substitutions.resolve(type, DYN))) {
        if (this.#formatDepth === 0) this.literalIssues.push({ at: value.at, message: this.#mismatch(common, type) });
        common = fits ? mostGeneral(common, type) : DYN;
      }
    }
    return common ?? this.#substitutions.fresh();
  }

  #select(expr: Select, scope: Scope): CelType {
    const operand = this.#check(expr.operand, scope);
    const chained = operand.name === 'optional_type';
    const owner = chained ? paramOf(operand, 0) : operand;
    let type: CelType;
    if (owner.fields)
      type = owner.fields.get(expr.field)?.type ?? this.#report(expr, `undefined field '${expr.field}'`);
    else if (owner.name === 'map') type = paramOf(owner, 1);
    else if (isDynamic(owner) || isVariable(owner)) type = DYN;
    else type = this.#report(expr, `type '${this.#show(owner)}' does not support field selection`);
    if (expr.mode === 'presence') return BOOL;
    return chained || expr.mode === 'optional' ? optionalOf(type) : type;
  }

  #call(expr: Call, scope: Scope): CelType {
    if (expr.name === '_&&_' || expr.name === '_||_') {
      for (const arg of expr.args) this.#expect(arg, BOOL, scope);
      return BOOL;
    }
    const { functions } = this.#declared;
    const qualified = expr.target && functions.get(`${dottedName(expr.target)}.${expr.name}`);
    const receiver = qualified ? undefined : expr.target;
    const name = qualified && expr.target ? `${dottedName(expr.target)}.${expr.name}` : expr.name;
    const args = receiver ? [receiver, ...expr.args] : expr.args;
    if (name === 'format') this.#formatDepth++;
    const types = args.map((arg) => this.#check(arg, scope));
    if (name === 'format') this.#formatDepth--;

    const candidates = functions.get(name);
    if (!candidates) return this.#undeclared(expr, name);
    let result: CelType | undefined;
    const overloads = candidates.filter((overload) => {
      if (overload.method !== (receiver !== undefined)) return false;
      const [returned = DYN, ...params] = this.#substitutions.instantiate([overload.result, ...overload.params]);
      if (!this.#substitutions.unify(types, params)) return false;
      const found = this.#substitutions.resolve(returned);
      result = !result || sameType(result, found) ? found : DYN;
      return true;
    });
    if (!result) {
      const shown = types.map((type) => this.#show(type));
      const applied = `${receiver ? `${shown.shift()}.` : ''}(${shown.join(', ')})`;
      return this.#report(expr, `found no matching overload for '${name}' applied to '${applied}'`);
    }
    this.calls.set(expr, { overloads, args });
    this.literalIssues.push(...checkLiteralArguments(name, args, (arg) => this.typeOf(arg)));
    return result;
  }

  #loop(expr: Loop, outer: Scope): CelType {
    const range = this.#check(expr.range, outer);
    const isList = range.name === 'list';
    if (!isList && range.name !== 'map' && !isDynamic(range) && !isVariable(range)) {
      const problem = 'cannot be range of a comprehension (must be list, map, or dynamic)';
      this.#report(expr.range, `expression of type '${this.#show(range)}' ${problem}`);
    }
    const [key, value] = isList ? [INT, paramOf(range, 0)] : [paramOf(range, 0), paramOf(range, 1)];
    const types = isList && expr.variables.length === 1 ? [value] : [key, value];
    const scope = new Map([...outer, ...expr.variables.map((name, index) => [name, types[index] ?? DYN] as const)]);
    if (expr.filter) this.#condition(expr, expr.filter, scope);
    switch (expr.result) {
      case 'list':
        return listOf(this.#check(expr.body, scope));
      case 'map':
        return mapOf(key, this.#check(expr.body, scope));
      case 'entries':
        return this.#expect(expr.body, mapOf(DYN, DYN), scope);
      case 'existsOne':
        this.#condition(expr, expr.body, scope);
        return BOOL;
      default:
        this.#expect(expr.body, BOOL, scope);
        return BOOL;
    }
  }

  /** The real macros expand to a conditional, and it is that which their error speaks of. */
  #condition(loop: Loop, test: Expr, scope: Scope): void {
    const type = this.#check(test, scope);
    if (this.#substitutions.unify([type], [BOOL])) return;
    const sum = loop.result === 'existsOne' ? 'int' : this.#show(this.typeOf(loop.range));
    this.#report(loop, `found no matching overload for '_?_:_' applied to '(${this.#show(type)}, ${sum}, ${sum})'`);
  }

  #let({ macro, variable, value, body }: Let, outer: Scope): CelType {
    const bound = macro === 'bind' ? this.#check(value, outer) : this.#unwrap(value, outer);
    const scope = new Map([...outer, [variable, bound]]);
    if (macro === 'bind') return this.#check(body, scope);
    return optionalOf(macro === 'optMap' ? this.#check(body, scope) : this.#unwrap(body, scope));
  }
}

export function check(source: string, root: Expr, declared: Declarations): Checked {
  const checker = new Checker(root, declared);
  const issues = checker.issues.length > 0 ? checker.issues : checker.literalIssues;
  if (issues.length > 0) throw new CompileError(source, issues);
  return checker;
}
