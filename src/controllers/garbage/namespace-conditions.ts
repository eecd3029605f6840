import { withCondition } from '../../kube/conditions.ts';
import { compareText } from '../../kube/json.ts';
import type { Kind } from '../../kube/kind.ts';
import type { KubeObject, NamespaceCondition } from '../../kube/types.ts';

/** What one pass over a namespace could not remove. */
export interface Sweep {
  readonly remaining: {
    readonly kind: Kind;
    readonly items: readonly KubeObject[];
    readonly resourceVersion: string;
  }[];
  readonly failures: string[];
}

type Verdict = readonly [reason: string, message: string];

const listed = (parts: readonly string[]): string => parts.toSorted(compareText).join(', ');

function finalizerCounts({ remaining }: Sweep): string[] {
  const counts = new Map<string, number>();
  for (const { metadata } of remaining.flatMap(({ items }) => items)) {
    for (const finalizer of metadata.finalizers ?? []) counts.set(finalizer, (counts.get(finalizer) ?? 0) + 1);
  }
  return [...counts].map(([finalizer, count]) => `${finalizer} in ${count} resource instances`);
}

export function deletionConditions(
  old: readonly NamespaceCondition[] | undefined,
  sweep: Sweep,
  lastTransitionTime: string,
): readonly NamespaceCondition[] {
  const condition = (
    type: string,
    fine: Verdict,
    problems: readonly string[] = [],
    trouble = fine,
  ): NamespaceCondition =>
    problems.length === 0
      ? { type, status: 'False', lastTransitionTime, reason: fine[0], message: fine[1] }
      : { type, status: 'True', lastTransitionTime, reason: trouble[0], message: `${trouble[1]}: ${listed(problems)}` };
  const { remaining, failures } = sweep;
  return [
    condition('NamespaceDeletionDiscoveryFailure', ['ResourcesDiscovered', 'All resources successfully discovered']),
    condition('NamespaceDeletionGroupVersionParsingFailure', [
      'ParsedGroupVersions',
      'All legacy kube types successfully parsed',
    ]),
    condition(
      'NamespaceDeletionContentFailure',
      ['ContentDeleted', 'All content successfully deleted, may be waiting on finalization'],
      failures,
      ['ContentDeletionFailed', `Failed to delete all resource types, ${failures.length} remaining`],
    ),
    condition(
      'NamespaceContentRemaining',
      ['ContentRemoved', 'All content successfully removed'],
      remaining.map(({ kind, items }) => `${kind.plural}.${kind.group} has ${items.length} resource instances`),
      ['SomeResourcesRemain', 'Some resources are remaining'],
    ),
    condition(
      'NamespaceFinalizersRemaining',
      ['ContentHasNoFinalizers', 'All content-preserving finalizers finished'],
      finalizerCounts(sweep),
      ['SomeFinalizersRemain', 'Some content in the namespace has finalizers remaining'],
    ),
  ].reduce(withCondition, old ?? []);
}
