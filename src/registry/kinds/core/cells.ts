// How tables show lists and labels.
import { compareText } from '../../../kube/json.ts';
import { NONE } from '../../columns.ts';

const SHOWN_ITEMS = 3;

/** `a,b,c + 2 more...` */
export function abridged(items: readonly string[], whenEmpty: string): string {
  if (items.length === 0) return whenEmpty;
  const shown = items.slice(0, SHOWN_ITEMS).join(',');
  return items.length > SHOWN_ITEMS ? `${shown} + ${items.length - SHOWN_ITEMS} more...` : shown;
}

export function labelsCell(labels: Readonly<Record<string, string>> | undefined): string {
  const pairs = Object.entries(labels ?? {}).map(([key, value]) => `${key}=${value}`);
  return pairs.sort(compareText).join(',') || NONE;
}

/** The distinct addresses and host names of a load balancer, sorted. */
export function ingressPoints(ingress: readonly { readonly ip?: string; readonly hostname?: string }[] = []): string[] {
  return [...new Set(ingress.flatMap(({ ip, hostname }) => ip ?? hostname ?? []))].sort(compareText);
}
