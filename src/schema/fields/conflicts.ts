import { StatusError } from '../../kube/errors.ts';
import { quote } from '../../kube/json.ts';
import { byOwner, type Entry, type Owner } from './entries.ts';
import { describePaths } from './set.ts';

/** The refusal of an apply. Each entry holds just the fields that its owner would lose. */
export function applyConflict(contested: readonly Entry[]): StatusError {
  const groups = contested
    .toSorted(byOwner)
    .map((entry) => ({ owner: describeOwner(entry), paths: describePaths(entry.fieldsV1) }));
  const causes = groups.flatMap(({ owner, paths }) =>
    paths.map((field) => ({ reason: 'FieldManagerConflict', message: `conflict with ${owner}`, field })),
  );
  const summary =
    causes.length === 1
      ? `1 conflict: ${causes[0]?.message}: ${causes[0]?.field}`
      : `${causes.length} conflicts: ${groups.map(({ owner, paths }) => [`conflicts with ${owner}:`, ...paths].join('\n- ')).join('\n')}`;
  return new StatusError(409, 'Conflict', `Apply failed with ${summary}`, { causes });
}

function describeOwner({ manager = '', operation, apiVersion, subresource }: Owner): string {
  const through = subresource ? ` with subresource ${quote(subresource)}` : '';
  return `${quote(manager)}${through}${operation === 'Update' ? ` using ${apiVersion}` : ''}`;
}
