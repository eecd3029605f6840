import { badRequest } from '../kube/errors.ts';
import { quote } from '../kube/json.ts';
import type { Parameters, Verb } from '../kube/request.ts';
import { parseDuration } from '../kube/time.ts';
import { flagOf } from './request.ts';

const NONE: Parameters = {};

export function integerOf(query: URLSearchParams, name: string): number | undefined {
  const text = query.get(name);
  if (text === null) return undefined;
  const problem = !/^[-+]?\d+$/.test(text)
    ? 'invalid syntax'
    : Math.abs(Number(text)) > 2 ** 63 && 'value out of range';
  if (problem) throw badRequest(`strconv.ParseInt: parsing ${quote(text)}: ${problem}`);
  return Number(text);
}

const textOf = (query: URLSearchParams, name: string): string | undefined => query.get(name) ?? undefined;
const dryRunOf = (query: URLSearchParams): string[] | undefined =>
  query.has('dryRun') ? query.getAll('dryRun') : undefined;

export function listParametersOf(query: URLSearchParams): Parameters {
  return {
    labelSelector: textOf(query, 'labelSelector'),
    fieldSelector: textOf(query, 'fieldSelector'),
    resourceVersion: textOf(query, 'resourceVersion'),
    resourceVersionMatch: textOf(query, 'resourceVersionMatch'),
    limit: integerOf(query, 'limit'),
    continue: textOf(query, 'continue'),
    allowWatchBookmarks: flagOf(query, 'allowWatchBookmarks'),
    sendInitialEvents: flagOf(query, 'sendInitialEvents'),
    timeoutSeconds: integerOf(query, 'timeoutSeconds'),
  };
}

function deleteParametersOf(query: URLSearchParams): Parameters {
  const [uid, resourceVersion] = [textOf(query, 'uid'), textOf(query, 'resourceVersion')];
  return {
    dryRun: dryRunOf(query),
    gracePeriodSeconds: integerOf(query, 'gracePeriodSeconds'),
    propagationPolicy: textOf(query, 'propagationPolicy'),
    orphanDependents: flagOf(query, 'orphanDependents'),
    preconditions: (uid ?? resourceVersion) === undefined ? undefined : { uid, resourceVersion },
  };
}

/** Each verb reads its own parameters, and ignores even malformed ones of the others. */
export function parametersOf(query: URLSearchParams, verb: Verb): Parameters {
  if (query.size === 0) return NONE;
  const timeout = query.get('timeout');
  if (timeout && parseDuration(timeout) === undefined) {
    throw badRequest(`invalid timeout specified in the request URL - time: invalid duration ${quote(timeout)}`);
  }
  switch (verb) {
    case 'get':
      return { resourceVersion: textOf(query, 'resourceVersion') };
    case 'list':
    case 'watch':
      return listParametersOf(query);
    case 'delete':
      return deleteParametersOf(query);
    case 'deletecollection':
      return { ...listParametersOf(query), ...deleteParametersOf(query) };
    default:
      return {
        dryRun: dryRunOf(query),
        fieldManager: textOf(query, 'fieldManager'),
        fieldValidation: textOf(query, 'fieldValidation'),
        force: flagOf(query, 'force'),
      };
  }
}
