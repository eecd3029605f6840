// Asking for a container's log, and sending it. The API server and the kubelet API do both alike.
import { badRequest, invalid, messageOf } from '../../kube/errors.ts';
import { Field } from '../../kube/field.ts';
import { normaliseScalar } from '../../schema/scalars.ts';
import type { Exchange, Upgrade } from '../../transport/exchange.ts';
import { sendChunks } from '../../transport/relay.ts';
import { flush } from '../../transport/streams/channel.ts';
import { acceptWebSocket, asksForWebSocket } from '../../transport/streams/handshake.ts';
import { byteStreamOf } from '../../transport/streams/websocket-channels.ts';
import { integerOf } from '../parameters.ts';
import { flagOf } from '../request.ts';
import { headersFor } from '../respond.ts';
import type { LogRequest, Output } from './kubelet.ts';

const BASE64_PROTOCOL = 'base64.binary.k8s.io';

function timeOf(query: URLSearchParams, name: string): string | undefined {
  const text = query.get(name);
  try {
    const time = text && normaliseScalar({ type: 'scalar', scalar: 'time' }, text);
    return time && typeof time === 'string' ? time : undefined;
  } catch (error) {
    throw badRequest(messageOf(error));
  }
}

export function logRequestOf(query: URLSearchParams, podName: string): LogRequest {
  const [tailLines, limitBytes, sinceSeconds] = ['tailLines', 'limitBytes', 'sinceSeconds'].map((name) =>
    integerOf(query, name),
  );
  const [follow, previous, timestamps] = ['follow', 'previous', 'timestamps'].map((name) => flagOf(query, name));
  const sinceTime = timeOf(query, 'sinceTime');

  const root = Field.root();
  const requirePositive = (name: string, value = 1): void => {
    if (value < 1) root.child(name).invalid(value, 'must be greater than 0');
  };
  if ((tailLines ?? 0) < 0) root.child('tailLines').invalid(tailLines, 'must be greater than or equal to 0');
  requirePositive('limitBytes', limitBytes);
  if (sinceSeconds === undefined || sinceTime === undefined) requirePositive('sinceSeconds', sinceSeconds);
  else root.index('').forbidden('at most one of `sinceTime` or `sinceSeconds` may be specified');
  if (query.has('stream')) root.child('stream').forbidden('may not be specified');
  if (root.errors.length > 0) throw invalid({ group: '', kind: 'PodLogOptions' }, podName, root.errors);
  return { follow, previous, timestamps, tailLines, limitBytes, sinceSeconds, sinceTime };
}

/** Reads the first chunk ahead, so that a failure to get at the log can still become the answer's status. */
async function primed(output: Output): Promise<Output> {
  const chunks = output[Symbol.asyncIterator]();
  const first = await chunks.next();
  return (async function* () {
    if (first.done) return;
    try {
      yield first.value;
      yield* { [Symbol.asyncIterator]: () => chunks };
    } finally {
      await chunks.return?.();
    }
  })();
}

async function sendOverWebSocket(exchange: Exchange, upgrade: Upgrade, output: Output): Promise<void> {
  const { webSocket, protocol } = acceptWebSocket(exchange, upgrade, ['binary.k8s.io', BASE64_PROTOCOL, '']);
  const stream = byteStreamOf(webSocket, { base64: protocol === BASE64_PROTOCOL }).resume();
  for await (const chunk of output) {
    if (stream.destroyed) return;
    await new Promise((resolve) => stream.write(chunk, resolve));
  }
  await flush(stream);
}

export async function sendLog(
  exchange: Exchange,
  upgrade: Upgrade | undefined,
  { follow }: LogRequest,
  open: (signal: AbortSignal) => Promise<Output>,
): Promise<void> {
  const { signal } = exchange;
  try {
    const output = follow ? await open(signal) : await primed(await open(signal));
    if (upgrade && asksForWebSocket(exchange)) return await sendOverWebSocket(exchange, upgrade, output);
    exchange.start(200, headersFor('text/plain'));
    await sendChunks(exchange, output);
  } catch (error) {
    if (!signal.aborted) throw error;
  }
}
