// Turns a checked expression into closures. Costs are charged in the real server's units.

import type { Call, Expr, Item, Let, Loop, Select } from './ast.ts';
import type { Checked } from './checker.ts';
import { fail } from './errors.ts';
import { type Evaluate, type Frame, LIST_COST, MAP_COST } from './frame.ts';
import type { Overload } from './functions.ts';
import { lookUp, lookUpOptional } from './libraries/access.ts';
import { planLoop, shortCircuit, truth } from './loops.ts';
import { type CelType, isDynamic, isVariable } from './types.ts';
import { BuiltMap, CelMap, isOptional, optional, sizeOf, typeNameOf, typeValue, type Value } from './values.ts';

/** The names of the macro variables in scope. A variable's position is its slot in the frame. */
type Scope = readonly string[];

export function plan(checked: Checked, expr: Expr = checked.root, scope: Scope = []): Evaluate {
  const variable = checked.variables.get(expr);
  if (variable) return (frame) => frame.variable(variable.name, variable.type);
  const typeName = checked.typeNames.get(expr);
  if (typeName) return () => typeValue(typeName);

  switch (expr.kind) {
    case 'literal':
      return () => expr.value;
    case 'identifier': {
      const slot = scope.lastIndexOf(expr.name);
      return (frame) => {
        frame.charge(1);
        return frame.slots[slot] ?? null;
      };
    }
    case 'select':
      return planSelect(expr, plan(checked, expr.operand, scope));
    case 'call':
      return planCall(checked, expr, scope);
    case 'list': {
      const items = expr.items.map((item) => planItem(checked, item, scope));
      const cost = expr.items.every(({ value }) => value.kind === 'literal') ? 0 : LIST_COST;
      return (frame) => {
        frame.charge(cost);
        return frame.made(items.map((item) => item(frame)).filter((item) => item !== undefined));
      };
    }
    case 'map': {
      const entries = expr.entries.map(
        (item) => [plan(checked, item.key, scope), planItem(checked, item, scope)] as const,
      );
      return (frame) => {
        frame.charge(MAP_COST);
        const map = new BuiltMap();
        for (const [evaluateKey, evaluateValue] of entries) {
          const [key, value] = [evaluateKey(frame), evaluateValue(frame)];
          if (value !== undefined) map.set(key, value);
        }
        return frame.made(map);
      };
    }
    case 'loop':
      return planLoopParts(checked, expr, scope);
    case 'let':
      return planLet(checked, expr, scope);
  }
}

const unwrap = (value: Value): Value | undefined => (isOptional(value) ? value.value : fail('no such overload'));

function planItem(checked: Checked, item: Item, scope: Scope): (frame: Frame) => Value | undefined {
  const evaluate = plan(checked, item.value, scope);
  return item.optional ? (frame) => unwrap(evaluate(frame)) : evaluate;
}

function planSelect({ field, mode }: Select, operand: Evaluate): Evaluate {
  if (mode === 'presence') return (frame) => lookUpOptional(operand(frame), field).value !== undefined;
  const select = mode === 'optional' ? lookUpOptional : lookUp;
  return (frame) => {
    frame.charge(1);
    return select(operand(frame), field);
  };
}

function planLoopParts(checked: Checked, loop: Loop, scope: Scope): Evaluate {
  const inner = [...scope, ...loop.variables];
  return planLoop(loop, {
    slot: scope.length,
    range: plan(checked, loop.range, scope),
    filter: loop.filter && plan(checked, loop.filter, inner),
    body: plan(checked, loop.body, inner),
  });
}

function planLet(checked: Checked, expr: Let, scope: Scope): Evaluate {
  const value = plan(checked, expr.value, scope);
  const body = plan(checked, expr.body, [...scope, expr.variable]);
  return (frame) => {
    const bound = expr.macro === 'bind' ? value(frame) : unwrap(value(frame));
    if (bound === undefined) return optional(undefined);
    frame.slots[scope.length] = bound;
    return expr.macro === 'optMap' ? optional(body(frame)) : body(frame);
  };
}

function planCall(checked: Checked, call: Call, scope: Scope): Evaluate {
  const { overloads = [], args: operands = call.args } = checked.calls.get(call) ?? {};
  const args = operands.map((operand) => plan(checked, operand, scope));
  const [first, second, third] = args as [Evaluate, Evaluate, Evaluate];
  switch (call.name) {
    case '_&&_':
    case '_||_':
      return (frame) => shortCircuit(call.name === '_||_', args, (arg) => arg(frame));
    case '_?_:_':
      return (frame) => (truth(first(frame)) ? second(frame) : third(frame));
    case '_[_]':
    case '_[?_]':
      return (frame) => {
        frame.charge(1);
        return (call.name === '_[_]' ? lookUp : lookUpOptional)(first(frame), second(frame));
      };
    case 'or':
    case 'orValue':
      return (frame) => {
        const preferred = first(frame);
        const value = unwrap(preferred);
        return value === undefined ? second(frame) : call.name === 'or' ? preferred : value;
      };
    default:
      return dispatch(call.name, overloads, args);
  }
}

function acceptor(param: CelType): (value: Value) => boolean {
  if (isDynamic(param) || isVariable(param)) return () => true;
  if (param.name === 'map') return (value) => value instanceof CelMap;
  return (value) => typeNameOf(value) === param.name;
}

function dispatch(name: string, overloads: readonly Overload[], args: readonly Evaluate[]): Evaluate {
  const choices = overloads.map((overload) => ({
    accepts: overload.params.map(acceptor),
    cost: overload.cost,
    run: overload.instantiate(),
  }));
  return (frame) => {
    const values = args.map((arg) => arg(frame));
    const choice = choices.find(({ accepts }) => accepts.every((accept, index) => accept(values[index] ?? null)));
    if (!choice) return fail(/^[a-z]/.test(name) ? `no such overload: ${name}` : 'no such overload');
    const [first = null, second = null, third = null] = values;
    frame.charge(choice.cost ? choice.cost(sizeOf(first), sizeOf(second), sizeOf(third)) : 1);
    if (!choice.cost && typeof first === 'string') frame.made(first);
    return frame.made(choice.run(...values));
  };
}
