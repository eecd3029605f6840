// Checks on the numbers in a workload's spec and status.
import type { Field } from '../../../kube/field.ts';
import { type IntOrPercent, percentOf } from '../../../kube/int-or-percent.ts';
import { percentProblems } from '../../../kube/names.ts';
import { checkNonNegative } from '../../validation/meta.ts';

type Counts<Name extends string> = { readonly [K in Name]?: number };

export function checkCounts<Name extends string>(
  holder: Counts<NoInfer<Name>>,
  names: readonly Name[],
  at: Field,
): void {
  for (const name of names) if ((holder[name] ?? 0) < 0) checkNonNegative(holder[name], at.child(name));
}

/** Each of the named counts is of some of the replicas, and only a ready replica can be available. */
export function checkReplicaCounts<Name extends string>(
  status: Counts<NoInfer<Name> | 'replicas' | 'readyReplicas' | 'availableReplicas'>,
  names: readonly Name[],
  at: Field,
  readyName = 'readyReplicas',
): void {
  const { replicas = 0, readyReplicas = 0, availableReplicas = 0 } = status;
  for (const name of names) {
    const count = status[name] ?? 0;
    if (count > replicas) at.child(name).invalid(count, 'cannot be greater than status.replicas');
  }
  if (availableReplicas > readyReplicas) {
    at.child('availableReplicas').invalid(availableReplicas, `cannot be greater than ${readyName}`);
  }
}

export function checkCollisionCount(
  { collisionCount }: Counts<'collisionCount'>,
  old: Counts<'collisionCount'>,
  at: Field,
): void {
  if (old.collisionCount !== undefined && (collisionCount ?? -Infinity) < old.collisionCount) {
    at.child('collisionCount').invalid(collisionCount ?? 0, 'cannot be decremented');
  }
}

export function checkCountOrPercent(value: IntOrPercent | undefined, at: Field): void {
  if (typeof value === 'string') at.invalidIf(value, percentProblems(value));
  else checkNonNegative(value, at);
}

export function checkAtMostAll(value: IntOrPercent | undefined, at: Field): void {
  if (/^\d/.test(String(value)) && (percentOf(value) ?? 0) > 100) at.invalid(value, 'must not be greater than 100%');
}

/** Text that is no number counts as zero. */
export const isZero = (value: IntOrPercent | undefined): boolean =>
  !/^([-+]?0*[1-9]\d*|0*[1-9]\d*%)$/.test(String(value));
