import { randomUUID } from 'node:crypto';
import { closeSync, mkdirSync, openSync, writeSync } from 'node:fs';
import { dirname } from 'node:path';
import type { RequestLog, RequestRecord } from '../../api/request-log.ts';
import { messageOf, UsageError } from '../../kube/errors.ts';
import { joinApiVersion } from '../../kube/kind.ts';
import type { Lifetime } from '../../kube/lifetime.ts';
import type { Logger } from '../../kube/logger.ts';
import { microTimestamp } from '../../kube/time.ts';

function uriOf({ path, group, version, namespace, plural, name, subresource, verb }: RequestRecord): string {
  const scope = namespace && plural !== 'namespaces' ? ['namespaces', namespace] : [];
  const object = ['list', 'watch'].includes(verb) || (verb === 'create' && !subresource) ? [] : [name, subresource];
  const steps = [group ? 'apis' : 'api', joinApiVersion(group, version), ...scope, plural, ...object];
  return path ?? `/${steps.filter(Boolean).join('/')}${verb === 'watch' ? '?watch=true' : ''}`;
}

function auditEventOf(record: RequestRecord): object {
  const { verb, user, groups, userAgent, plural, namespace, name, group, version, subresource, code, time } = record;
  const reference = { resource: plural, namespace, name, apiGroup: group, apiVersion: version, subresource };
  return {
    kind: 'Event',
    apiVersion: 'audit.k8s.io/v1',
    level: 'Metadata',
    auditID: randomUUID(),
    stage: verb === 'watch' && code === 200 ? 'ResponseStarted' : 'ResponseComplete',
    requestURI: uriOf(record),
    verb,
    user: { username: user, groups },
    userAgent,
    objectRef: plural ? Object.fromEntries(Object.entries(reference).filter(([, value]) => value)) : undefined,
    responseStatus: code ? { metadata: {}, code } : undefined,
    requestReceivedTimestamp: microTimestamp(time),
    stageTimestamp: microTimestamp(time),
  };
}

/** Appends a line for each request before its answer goes out, so that a test can read the file at any moment. */
export function writeAuditLog(path: string, requests: RequestLog, logger: Logger, lifetime: Lifetime): void {
  let file: number;
  try {
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    file = openSync(path, 'a', 0o600);
  } catch (error) {
    throw new UsageError(`cannot write the audit log ${path}: ${messageOf(error)}`);
  }
  lifetime.defer(() => {
    requests.listener = undefined;
    closeSync(file);
  });
  requests.listener = (record) => {
    try {
      writeSync(file, `${JSON.stringify(auditEventOf(record))}\n`);
    } catch (error) {
      requests.listener = undefined;
      logger.error(`the audit log ${path} ends here: ${messageOf(error)}`);
    }
  };
}
