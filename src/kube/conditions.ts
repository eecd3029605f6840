import { equal } from './json.ts';

interface AnyCondition {
  readonly type: string;
  readonly status: string;
  readonly lastTransitionTime?: string | null;
}

type Conditions<C> = readonly C[] | null | undefined;

export function findCondition<C extends AnyCondition>(conditions: Conditions<C>, type: string): C | undefined {
  if (conditions) for (let i = 0; i < conditions.length; i++) if (conditions[i]?.type === type) return conditions[i];
  return undefined;
}

export function isConditionTrue(conditions: Conditions<AnyCondition>, type: string): boolean {
  return findCondition(conditions, type)?.status === 'True';
}

/**
 * The list with `condition` in place of the one of its type, or at the end. Give it the present time as its
 * `lastTransitionTime`: the earlier time stays unless the status changes. The same list if nothing changes.
 */
export function withCondition<C extends AnyCondition>(conditions: Conditions<C>, condition: C): readonly C[] {
  const list = conditions ?? [];
  const position = list.findIndex(({ type }) => type === condition.type);
  const old = list[position];
  if (old === undefined) return [...list, condition];
  const next =
    old.status === condition.status ? { ...condition, lastTransitionTime: old.lastTransitionTime } : condition;
  return equal(old, next) ? list : list.with(position, next);
}

/** The same list if it has no such condition; undefined if none is left. */
export function withoutCondition<C extends AnyCondition>(
  conditions: Conditions<C>,
  type: string,
): readonly C[] | undefined {
  if (!conditions || findCondition(conditions, type) === undefined) return conditions ?? undefined;
  const rest = conditions.filter((condition) => condition.type !== type);
  return rest.length > 0 ? rest : undefined;
}
