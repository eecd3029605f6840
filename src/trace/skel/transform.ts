import { UsageError } from '../../kube/errors.ts';
import { equal } from '../../kube/json.ts';
import { objectAt } from '../format/decode.ts';
import { naming } from '../format/malformed.ts';
import { type Place, placesOf, readAt, removeAt, writeAt } from '../places.ts';
import { timelineOf } from '../timeline.ts';
import { idOf, type Trace, type TraceObject } from '../trace.ts';
import type { Command, Comparison, Operand, Path, Test } from './parse.ts';

interface Scope {
  readonly object: TraceObject;
  readonly ts: number;
  readonly traceStart: number;
  readonly variables: Map<string, readonly Place[]>;
}

const COMPARISONS: Readonly<Record<Comparison, (difference: number) => boolean>> = {
  '==': (difference) => difference === 0,
  '!=': (difference) => difference !== 0,
  '<': (difference) => difference < 0,
  '<=': (difference) => difference <= 0,
  '>': (difference) => difference > 0,
  '>=': (difference) => difference >= 0,
};

const placesIn = ({ object, variables }: Scope, { variable, pattern }: Path): readonly Place[] =>
  placesOf(object, pattern, variable === undefined ? undefined : variables.get(variable));

const filledPlacesIn = (scope: Scope, path: Path): Place[] =>
  placesIn(scope, path).filter((place) => readAt(scope.object, place) !== undefined);

const valuesIn = (scope: Scope, operand: Operand): unknown[] =>
  'value' in operand ? [operand.value] : filledPlacesIn(scope, operand).map((place) => readAt(scope.object, place));

function holds(test: Test, scope: Scope): boolean {
  switch (test.is) {
    case 'exists':
      return filledPlacesIn(scope, test.path).length > 0 !== test.negated;
    case 'time':
      return COMPARISONS[test.comparison](scope.ts - test.seconds - (test.relative ? scope.traceStart : 0));
    case 'field': {
      const others = valuesIn(scope, test.operand);
      return valuesIn(scope, test.path).some((value) => others.some((other) => equal(value, other)) !== test.negated);
    }
    case 'binding': {
      const members = filledPlacesIn(scope, test.path).filter((place) => {
        scope.variables.set(test.variable, [place]);
        return holds(test.test, scope);
      });
      scope.variables.set(test.variable, members);
      return members.length > 0;
    }
  }
}

function perform(command: Command, scope: Scope): TraceObject | undefined {
  const { object } = scope;
  if (command.verb === 'delete') return undefined;
  const targets = placesIn(scope, command.target);
  if (command.verb === 'remove') return targets.reduceRight(removeAt<TraceObject>, object);
  const values = valuesIn(scope, command.operand);
  if (values.length !== 1) {
    throw new UsageError(
      `${command.origin}: the right side has ${values.length} values in ${idOf(object)}, but needs one`,
    );
  }
  return targets.reduce((result, place) => writeAt(result, place, values[0]), object);
}

export interface Transformed {
  readonly trace: Trace;
  /** How often a command's selector held, and how often the command then changed something. */
  readonly matched: number;
  readonly modified: number;
}

/** As in SimKube, events that end up empty are dropped, and the config, the index and the run times stay as they are. */
export function transformTrace(trace: Trace, commands: readonly Command[]): Transformed {
  const traceStart = timelineOf(trace).start;
  let matched = 0;
  let modified = 0;
  const edit = (original: TraceObject, ts: number): TraceObject[] => {
    let object = original;
    for (const command of commands) {
      const scope: Scope = { object, ts, traceStart, variables: new Map() };
      if (!command.selector.every((test) => holds(test, scope))) continue;
      matched++;
      const result = perform(command, scope);
      if (result !== object) modified++;
      if (result === undefined) return [];
      object = naming(command.origin, () => objectAt(result, `what is left of ${idOf(original)}`));
    }
    return [object];
  };
  const events = trace.events
    .map(({ ts, applied, deleted }) => ({
      ts,
      applied: applied.flatMap((object) => edit(object, ts)),
      deleted: deleted.flatMap((object) => edit(object, ts)),
    }))
    .filter(({ applied, deleted }) => applied.length + deleted.length > 0);
  return { trace: { ...trace, events }, matched, modified };
}
