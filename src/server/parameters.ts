import { badRequest } from '../kube/errors.ts';
import { quote } from '../kube/json.ts';
import type { Parameters } from '../kube/request.ts';
import { flagOf } from './request.ts';

const NONE: Parameters = {};

export function integerOf(query: URLSearchParams, name: string): number | undefined {
  const text = query.get(name);
  if (text === null || text === '') return undefined;
  if (!/^[-+]?\d+$/.test(text)) throw badRequest(`strconv.ParseInt: parsing ${quote(text)}: invalid syntax`);
  return Number(text);
}

export function parametersOf(query: URLSearchParams): Parameters {
  if (query.size === 0) return NONE;
  const text = (name: string): string | undefined => query.get(name) ?? undefined;
  return {
    labelSelector: text('labelSelector'),
    fieldSelector: text('fieldSelector'),
    resourceVersion: text('resourceVersion'),
    resourceVersionMatch: text('resourceVersionMatch'),
    limit: integerOf(query, 'limit'),
    continue: text('continue'),
    allowWatchBookmarks: flagOf(query, 'allowWatchBookmarks'),
    sendInitialEvents: flagOf(query, 'sendInitialEvents'),
    timeoutSeconds: integerOf(query, 'timeoutSeconds'),
    dryRun: query.has('dryRun') ? query.getAll('dryRun') : undefined,
    fieldManager: text('fieldManager'),
    fieldValidation: text('fieldValidation'),
    force: flagOf(query, 'force'),
    gracePeriodSeconds: integerOf(query, 'gracePeriodSeconds'),
    propagationPolicy: text('propagationPolicy'),
    orphanDependents: flagOf(query, 'orphanDependents'),
  };
}
