// sk-tracer's one route, so that `skctl export` works against a recording of ours.
import { array, enum as oneOf, int, object, record, string } from 'zod';
import { messageOf, UsageError } from '../../kube/errors.ts';
import { selectorOf } from '../../kube/selectors.ts';
import { parseJson } from '../../schema/json.ts';
import type { Exchange } from '../../transport/exchange.ts';
import { type Listener, listen } from '../../transport/listen.ts';
import { encodeTrace } from '../format/encode.ts';
import { parseSkel } from '../skel/parse.ts';
import { transformTrace } from '../skel/transform.ts';
import type { Trace } from '../trace.ts';
import { type Window, windowOf } from './window.ts';

const MAX_REQUEST_BYTES = 1024 * 1024;

const labelSelector = object({
  matchLabels: record(string(), string()).nullish(),
  matchExpressions: array(
    object({
      key: string(),
      operator: oneOf(['In', 'NotIn', 'Exists', 'DoesNotExist']),
      values: array(string()).nullish(),
    }),
  ).nullish(),
});

const exportRequest = object({
  start_ts: int().min(0),
  end_ts: int().min(0),
  export_path: string().nullish(),
  filters: object({
    excluded_namespaces: array(string()).nullish(),
    excluded_labels: array(labelSelector).nullish(),
  }).nullish(),
  transform: string().nullish(),
});

/** Throws if the request is at fault. The result edits the recording as it asks. */
function parseRequest(body: Buffer | undefined): (trace: Trace) => Trace {
  if (body === undefined) throw new UsageError('the request is larger than 1 MiB');
  const { data, error } = exportRequest.safeParse(parseJson(body.toString()));
  if (error) throw new UsageError(error.issues.map(({ path, message }) => `${path.join('.')}: ${message}`).join('; '));
  if (data.end_ts < data.start_ts) throw new UsageError('end_ts is before start_ts');
  if (/^(s3a?|gs|az|azure|abfss?|adl):/.test(data.export_path ?? '')) {
    throw new UsageError('export_path: uploading is not supported; export to a local path');
  }
  const window: Window = {
    start: data.start_ts,
    end: data.end_ts,
    excludedNamespaces: data.filters?.excluded_namespaces ?? [],
    excludedLabels: data.filters?.excluded_labels?.map((selector) => selectorOf(selector)) ?? [],
  };
  const commands = parseSkel(data.transform ?? '', 'transform');
  return (trace) =>
    commands.length > 0 ? transformTrace(windowOf(trace, window), commands).trace : windowOf(trace, window);
}

async function answer(exchange: Exchange, recorded: () => Promise<Trace>): Promise<void> {
  const refuse = (status: number, reason: string, headers = {}): void =>
    exchange.respond(status, { 'content-type': 'text/plain; charset=utf-8', ...headers }, `SimKube error: ${reason}`);
  if (exchange.url.split('?')[0] !== '/export') return refuse(404, 'the only route is POST /export');
  if (exchange.method !== 'POST') return refuse(405, 'the only route is POST /export', { allow: 'POST' });
  // Nobody is authenticated here, so a page in the user's browser must not get through.
  if (exchange.headers.origin !== undefined) return refuse(403, 'requests from web pages are refused');
  let edit: ((trace: Trace) => Trace) | undefined;
  try {
    edit = parseRequest(await exchange.readBody(MAX_REQUEST_BYTES));
    exchange.respond(200, { 'content-type': 'application/octet-stream' }, encodeTrace(edit(await recorded())));
  } catch (error) {
    refuse(edit === undefined ? 400 : 500, messageOf(error));
  }
}

export function serveExports(host: string, port: number, recorded: () => Promise<Trace>): Promise<Listener> {
  return listen({ host, port, onRequest: (exchange) => void answer(exchange, recorded) });
}
