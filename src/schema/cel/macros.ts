import type { Call, Expr, Loop } from './ast.ts';

type Refuse = (at: number, message: string) => never;

/** By name and number of arguments: what the loop gives, and how many of the arguments are variables. */
const LOOPS: ReadonlyMap<string, readonly [Loop['result'], number]> = new Map([
  ['all/2', ['all', 1]],
  ['all/3', ['all', 2]],
  ['exists/2', ['exists', 1]],
  ['exists/3', ['exists', 2]],
  ['exists_one/2', ['existsOne', 1]],
  ['exists_one/3', ['existsOne', 2]],
  ['existsOne/3', ['existsOne', 2]],
  ['filter/2', ['list', 1]],
  ['map/2', ['list', 1]],
  ['map/3', ['list', 1]],
  ['transformList/3', ['list', 2]],
  ['transformList/4', ['list', 2]],
  ['transformMap/3', ['map', 2]],
  ['transformMap/4', ['map', 2]],
  ['transformMapEntry/3', ['entries', 2]],
  ['transformMapEntry/4', ['entries', 2]],
]);

/** The expression that a call stands for if it is a macro, or else the call. */
export function expandMacro(call: Call, { bind }: { bind?: boolean }, refuse: Refuse): Expr {
  const { at, name, target, args } = call;
  const [first, second] = args;
  const body = args.at(-1);
  if (!first || !body) return call;
  if (!target) {
    if (name !== 'has' || second) return call;
    if (first.kind !== 'select' || first.mode !== 'value') return refuse(first.at, 'invalid argument to has() macro');
    return { ...first, at, mode: 'presence' };
  }

  const variable = (expr: Expr): string =>
    expr.kind === 'identifier'
      ? expr.name
      : refuse(
          expr.at,
          /^(map|filter)$/.test(name) ? 'argument is not an identifier' : 'argument must be a simple name',
        );
  if ((name === 'optMap' || name === 'optFlatMap') && args.length === 2) {
    return { kind: 'let', at, macro: name, variable: variable(first), value: target, body };
  }
  if (bind && name === 'bind' && target.kind === 'identifier' && target.name === 'cel' && second && args.length === 3) {
    return { kind: 'let', at, macro: name, variable: variable(first), value: second, body };
  }

  const [result, count] = LOOPS.get(`${name}/${args.length}`) ?? [];
  if (!result || !count) return call;
  const variables = args.slice(0, count).map(variable);
  if (second && variables[0] === variables[1]) refuse(second.at, `duplicate variable name: ${variables[0]}`);
  const loop = { kind: 'loop', at, result, range: target, variables } as const;
  if (name === 'filter') return { ...loop, filter: body, body: { ...first } };
  return { ...loop, filter: args.length > count + 1 ? args[count] : undefined, body };
}
