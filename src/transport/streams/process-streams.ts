// What the two ends of an exec or an attach exchange.
import type { Readable, Writable } from 'node:stream';
import { internalError, messageOf } from '../../kube/errors.ts';
import { isObject, valueAt } from '../../kube/json.ts';

export interface TerminalSize {
  readonly width: number;
  readonly height: number;
}

/** A stream that the client did not ask for is absent. Whoever runs the command need not end any of them. */
export interface ProcessStreams {
  readonly stdin?: Readable;
  readonly stdout?: Writable;
  readonly stderr?: Writable;
  readonly tty: boolean;
  /** The terminal's size, at first and whenever it changes. */
  readonly sizes?: AsyncIterable<TerminalSize>;
  /** Aborts when the client has gone. */
  readonly signal: AbortSignal;
}

/** An exit code, or why the command could not run. */
export type Outcome = number | Error;

const exitMessage = (code: number): string =>
  `command terminated with non-zero exit code: command terminated with exit code ${code}`;

/** From version 4 of the protocol on, the outcome is a `Status`. Before that it is text, and success is silence. */
export function formatOutcome(outcome: Outcome, version: number): string {
  if (version < 4) return outcome === 0 ? '' : typeof outcome === 'number' ? exitMessage(outcome) : outcome.message;
  if (outcome === 0) return JSON.stringify({ metadata: {}, status: 'Success' });
  if (typeof outcome !== 'number') {
    return JSON.stringify({ ...internalError(messageOf(outcome)).status, kind: undefined, apiVersion: undefined });
  }
  const details = { causes: [{ reason: 'ExitCode', message: String(outcome) }] };
  const message = exitMessage(outcome);
  return JSON.stringify({ metadata: {}, status: 'Failure', message, reason: 'NonZeroExitCode', details });
}

export function parseOutcome(text: string): Outcome {
  const status = parseOrUndefined(text);
  if (!isObject(status)) return new Error(text || 'the connection ended before the command did');
  if (status.status === 'Success') return 0;
  const causes = valueAt(status, ['details', 'causes']);
  const exit: unknown = Array.isArray(causes) && causes.find((cause) => valueAt(cause, ['reason']) === 'ExitCode');
  if (isObject(exit)) return Number(exit.message);
  return new Error(String(status.message).replace(/^Internal error occurred: /, ''));
}

function parseOrUndefined(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

export const formatSize = ({ width, height }: TerminalSize): string =>
  `${JSON.stringify({ Width: width, Height: height })}\n`;

const MAX_SIZE_TEXT = 256;

/** Reads `stream` at once, so that a command which ignores sizes holds nothing up. A slow reader gets the latest. */
export function readSizes(stream: Readable): AsyncIterable<TerminalSize> {
  let text = '';
  let latest: TerminalSize | undefined;
  let wake = (): void => {};
  stream.on('close', () => wake());
  stream.on('data', (bytes: Buffer) => {
    const pieces = (text + bytes.toString()).split('}');
    text = pieces.pop()?.slice(-MAX_SIZE_TEXT) ?? '';
    // Go reads the two names in any case, and clients rely on that.
    const size = parseOrUndefined(`${pieces.at(-1)?.toLowerCase()}}`);
    if (isObject(size)) latest = { width: Number(size.width) || 0, height: Number(size.height) || 0 };
    wake();
  });
  return (async function* () {
    while (latest !== undefined || !stream.destroyed) {
      const size = latest;
      latest = undefined;
      if (size) yield size;
      else await new Promise<void>((resolve) => (wake = resolve));
    }
  })();
}
