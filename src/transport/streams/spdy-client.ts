// The client's side of exec, attach and port-forward. It speaks SPDY, which every kubelet knows.
import { Duplex, PassThrough, type Writable } from 'node:stream';
import { finished } from 'node:stream/promises';
import { type Destination, dial } from '../dial.ts';
import { ignoreError } from '../exchange.ts';
import { readAll } from '../request.ts';
import { type ProcessStreams, formatSize, parseOutcome, type TerminalSize } from './process-streams.ts';
import { requestSpdy } from './handshake.ts';
import { PORT_FORWARD_PROTOCOL } from './port-forward.ts';
import { SpdySession } from './spdy.ts';

const MAX_REPORT_BYTES = 64 * 1024;

/** `destination.server` holds the path and the query too. */
async function openSession(destination: Destination, protocol: string, signal: AbortSignal): Promise<SpdySession> {
  const socket = await dial(destination, ['http/1.1'], signal);
  const hangUp = (): void => void socket.destroy();
  signal.addEventListener('abort', hangUp);
  socket.once('close', () => signal.removeEventListener('abort', hangUp));
  await requestSpdy(socket, destination.server, protocol, signal);
  return new SpdySession(socket);
}

async function sendSizes(sizes: AsyncIterable<TerminalSize>, stream: Writable): Promise<void> {
  for await (const size of sizes) await new Promise((resolve) => stream.write(formatSize(size), resolve));
}

/** Resolves with the exit code. */
export async function runRemotely(destination: Destination, io: ProcessStreams): Promise<number> {
  const session = await openSession(destination, 'v4.channel.k8s.io', io.signal);
  try {
    const status = session.open({ streamtype: 'error' });
    const copies = (['stdout', 'stderr'] as const).map(async (streamtype) => {
      const target = io[streamtype];
      if (target === undefined) return;
      const source = session.open({ streamtype });
      source.pipe(target, { end: false });
      target.once('close', () => source.destroy());
      await finished(source, { writable: false });
    });
    const sizes = io.tty ? session.open({ streamtype: 'resize' }) : undefined;
    io.stdin?.pipe(session.open({ streamtype: 'stdin' }));
    if (sizes && io.sizes) sendSizes(io.sizes, sizes).catch(ignoreError);

    const [report] = await Promise.all([readAll(status, MAX_REPORT_BYTES), Promise.all(copies)]);
    const outcome = parseOutcome(report.toString());
    if (typeof outcome !== 'number') throw outcome;
    return outcome;
  } finally {
    session.close();
  }
}

/** One connection to a port of a pod. What the far side reports as a failure becomes the stream's error. */
export async function connectRemotely(destination: Destination, port: number, signal: AbortSignal): Promise<Duplex> {
  const session = await openSession(destination, PORT_FORWARD_PROTOCOL, signal);
  const headers = { port: String(port), requestid: '0' };
  const errors = session.open({ ...headers, streamtype: 'error' }).end();
  const data = session.open({ ...headers, streamtype: 'data' });

  // The end of the data is passed on only once it is known not to be a failure.
  const readable = data.pipe(new PassThrough(), { end: false });
  const connection = Duplex.from({ readable, writable: data }).on('error', ignoreError);
  Promise.all([readAll(errors, MAX_REPORT_BYTES), finished(data, { writable: false })]).then(
    ([report]) => {
      const cause = report.toString().replace(/^error forwarding port .*?: /, '');
      return cause === '' ? readable.end() : connection.destroy(new Error(cause));
    },
    (error: Error) => connection.destroy(error),
  );
  return connection.once('close', () => session.close());
}
