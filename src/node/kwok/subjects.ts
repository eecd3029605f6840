// How Stages share a kind of object with the built-in kubelet, where they do.
import { isObject, type JsonObject, valueAt } from '../../kube/json.ts';
import type { KubeObject } from '../../kube/types.ts';
import { showPlain } from '../../schema/patch/errors.ts';
import type { Whereabouts } from './host.ts';
import type { Action, Stage } from './stage.ts';

/** What each Stage that matches an object would do to it. Nothing is done. */
type Rehearsal<T> = (object: T) => readonly (readonly Action[])[];

export interface Subjects<T extends KubeObject> {
  /** They count beside the user's Stages, unless one of the same name matches too. */
  readonly builtIn: readonly Stage<T>[];
  /** Whether Stages apply to the object at all. */
  includes(object: T): boolean;
  whereabouts?(object: T): Whereabouts;
  /** Whether the actions of a Stage, with this selector, take the place of what the kubelet would do next. */
  replaceStep?(actions: readonly Action[], object: T, matches: (state: T) => boolean): boolean;
  /** Whether the object shows a failure that a Stage gave it, and that the kubelet must not mend. */
  keepsFailure?(object: T, rehearse: Rehearsal<T>): boolean;
  /** Whether a Stage that waits to replace a step has been overtaken by a change to the object. */
  overtakes?(object: T, matched: T): boolean;
  /** A step to the state in which one of the user's Stages begins, where the kubelet would pass through it unseen. */
  leadIn?(object: T, rehearse: Rehearsal<T>, now: number): Stage<T> | undefined;
  /** Has the kubelet ask again whether the object is its own. */
  revisit?(object: T): void;
}

/** For the kinds that no kubelet works on. */
export const UNSHARED: Subjects<KubeObject> = { builtIn: [], includes: () => true };

/** The parts of `status` that the actions write. A JSON patch gives its fields, and the conditions that it adds. */
export function statusesIn(actions: readonly Action[]): JsonObject[] {
  const ofOperation = (operation: unknown): unknown => {
    const [, root, field = ''] = showPlain(valueAt(operation, ['path'])).split('/');
    const value = valueAt(operation, ['value']);
    if (root !== 'status') return undefined;
    if (field !== 'conditions') return field === '' ? value : { [field]: value };
    // An edit by position may be about any condition, and most often it is about this one.
    return { conditions: typeof value === 'object' ? [value].flat() : [{ type: 'Ready', status: value }] };
  };
  return actions
    .flatMap((action) => {
      if (action.kind !== 'patch') return [];
      return Array.isArray(action.data) ? action.data.map(ofOperation) : [valueAt(action.data, ['status'])];
    })
    .filter(isObject);
}

export const conditionsIn = ({ conditions }: JsonObject): JsonObject[] =>
  Array.isArray(conditions) ? conditions.filter(isObject) : [];
