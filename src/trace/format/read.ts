// Trace files have no magic number and many names, so they are told apart by their first bytes.
import { constants } from 'node:buffer';
import { stat } from 'node:fs/promises';
import { DecodeError } from '../../schema/decode-error.ts';
import { readBinaryFile } from '../../schema/files.ts';
import { parseJson } from '../../schema/json.ts';
import { decodeText } from '../../schema/text.ts';
import { timelineWarnings } from '../timeline.ts';
import type { Trace } from '../trace.ts';
import { decodeTrace } from './decode.ts';
import { decodeJournal, isJournal, journalPathOf, traceOfJournal } from './journal.ts';
import { Malformed, naming } from './malformed.ts';
import { unpack } from './unpack.ts';

export interface TraceFile {
  readonly trace: Trace;
  readonly version: 1 | 2;
  readonly encoding: 'msgpack' | 'json' | 'journal';
  /** Oddities that have been dealt with, one line each. */
  readonly warnings: readonly string[];
}

const ARCHIVES = { gzip: '1f8b', zip: '504b0304', zstd: '28b52ffd', xz: 'fd377a585a' };

/** A list of four for version 1, or a map whose first key is text. */
function isMessagePack([first = 0, second = 0]: Buffer): boolean {
  return (
    first === 0x94 || first === 0xde || first === 0xdf || (first >> 4 === 8 && (second === 0 || second >> 5 === 5))
  );
}

function parseText(bytes: Buffer): unknown {
  const archive = Object.entries(ARCHIVES).find(([, magic]) => bytes.toString('hex', 0, 8).startsWith(magic));
  if (archive) throw new Malformed('byte 0', `this is a ${archive[0]} file, not a trace; unpack it first`);
  if (bytes.length > constants.MAX_STRING_LENGTH)
    throw new Malformed('byte 0', 'this is not MessagePack, and too large for JSON');
  const text = decodeText(bytes);
  if (text.trim() === '') throw new Malformed('byte 0', 'the file is empty');
  if (!/^\s*[[{]/.test(text))
    throw new Malformed('byte 0', 'this is not a SimKube trace, which is MessagePack or JSON');
  try {
    return parseJson(text);
  } catch (error) {
    if (!(error instanceof DecodeError)) throw error;
    const hint = error.message.includes('unexpected end') ? '; the file is truncated' : '';
    throw new Malformed(`line ${error.line ?? 1}`, error.message + hint);
  }
}

/** Throws a `UsageError` that names the source, the place and the cause. */
export function parseTrace(bytes: Buffer, source: string): TraceFile {
  const file = naming(source, (): Omit<TraceFile, 'warnings'> => {
    if (isJournal(bytes)) return { trace: traceOfJournal(decodeJournal(bytes)), version: 2, encoding: 'journal' };
    if (isMessagePack(bytes)) return { ...decodeTrace(unpack(bytes)), encoding: 'msgpack' };
    return { ...decodeTrace(parseText(bytes)), encoding: 'json' };
  });
  return { ...file, warnings: timelineWarnings(file.trace) };
}

const modifiedAt = (path: string): Promise<number> =>
  stat(path).then(
    ({ mtimeMs }) => mtimeMs,
    () => 0,
  );

/** A recording that is still going on, or was killed, has a journal beside it that may hold more than the file does. */
export async function readTrace(path: string): Promise<TraceFile> {
  const journal = journalPathOf(path);
  const journalTime = await modifiedAt(journal);
  if (journalTime === 0 || journalTime < (await modifiedAt(path))) return parseTrace(await readBinaryFile(path), path);
  const file = parseTrace(await readBinaryFile(journal), journal);
  return { ...file, warnings: [`the recording was not finished, so ${journal} was read instead`, ...file.warnings] };
}
