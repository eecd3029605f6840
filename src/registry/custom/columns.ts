import { humanDuration } from '../../kube/time.ts';
import type { CustomResourceColumnDefinition, KubeObject } from '../../kube/types.ts';
import { canonicalJson } from '../../kube/json.ts';
import { parseJsonPath } from '../../schema/custom/json-path.ts';
import { formatFloat } from '../../schema/float.ts';
import { ageColumn, nameColumn } from '../columns.ts';
import type { Column } from '../strategy.ts';

function textOf(value: unknown): string {
  if (typeof value === 'string') return value;
  if (typeof value === 'number' && !Number.isInteger(value)) return formatFloat(value);
  return value === null ? '<no value>' : canonicalJson(value);
}

/** A value of another type than the column's leaves the cell empty. */
function cellOf(type: string, value: unknown, now: number): unknown {
  if (type === 'string') return value === undefined ? null : textOf(value);
  if (type === 'integer') return typeof value === 'number' ? Math.trunc(value) : null;
  if (type !== 'date') return typeof value === type ? value : null;
  if (typeof value !== 'string') return null;
  if (value === '') return '<unknown>';
  const time = /^\d{4}-\d\d-\d\dT/.test(value) ? Date.parse(value) : Number.NaN;
  return Number.isNaN(time) ? '<invalid>' : humanDuration(now - time);
}

export function customColumns(declared: readonly CustomResourceColumnDefinition[] | undefined): Column<KubeObject>[] {
  if (!declared) return [nameColumn, { ...ageColumn, type: 'date' }];
  const columns: Column<KubeObject>[] = [nameColumn];
  for (const { jsonPath, description, ...column } of declared) {
    const find = parseJsonPath(jsonPath);
    // The real server shows the columns up to the first whose path it cannot read.
    if (!find) break;
    columns.push({
      ...column,
      description: description ?? `Custom resource definition column (in JSONPath format): ${jsonPath}`,
      cell: (object, now) => cellOf(column.type, find(object)[0], now),
    });
  }
  return columns;
}
