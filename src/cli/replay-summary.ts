import { equal } from '../kube/json.ts';
import { counted, departuresOf, figuresFor, formatNumber, spanOf } from '../replay/figures.ts';
import type { ReplayResult, Report } from '../replay/result.ts';
import { printable } from './logger.ts';
import { formatTable } from './table.ts';

const MOST_ITEMS = 3;

function listed(title: string, items: readonly string[]): string[] {
  if (items.length === 0) return [];
  const more = items.length > MOST_ITEMS ? [`and ${formatNumber(items.length - MOST_ITEMS)} more`] : [];
  return ['', `${title}:`, ...[...items.slice(0, MOST_ITEMS), ...more].map((item) => `  ${item}`)];
}

const neverRanIn = ({ pods }: ReplayResult): string[] =>
  pods.neverRan.map(
    ({ count, workload, namespace, reason }) => `${counted(count, 'pod')} of ${workload} in ${namespace}. ${reason}`,
  );

export function formatSummary({ trace, runs }: Report): string {
  const isComparison = runs.length > 1;
  const table = formatTable([
    ...(isComparison ? [['', ...runs.map(({ name }) => printable(name))]] : []),
    ...figuresFor(runs).map((figure) => [figure.label, ...runs.map((run) => figure.text(run) ?? '-')]),
  ]);
  const lists = runs.map((run) => [{ title: 'Never ran', items: neverRanIn(run) }, ...departuresOf(run)]);
  const notes = lists.flatMap((own, at) =>
    own.flatMap((list) => {
      const isShared = lists.every((others) => others.some((other) => equal(other, list)));
      if (isShared) return at === 0 ? listed(list.title, list.items) : [];
      return listed(`${list.title}, with ${runs[at]?.name}`, list.items);
    }),
  );
  return [printable(`${trace}: ${runs[0] ? spanOf(runs[0]) : ''}`), '', table, ...notes.map(printable)].join('\n');
}

/** Several results go under `runs`. Each list of numbers is kept to one line. */
export function formatJson({ runs }: Report): string {
  const text = JSON.stringify(runs.length === 1 ? runs[0] : { runs }, undefined, 2);
  return text.replace(/\[\n[\s\d.,e+-]+\]/g, (list) => list.replace(/\s+/g, ''));
}
