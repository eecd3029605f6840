// Anyone who may create a Simulation chooses its path, so the path must stay within the folder that the user allowed.
import { realpath } from 'node:fs/promises';
import { isAbsolute, join, relative, resolve, sep } from 'node:path';
import { UsageError } from '../../kube/errors.ts';
import { readBinaryFile } from '../../schema/files.ts';
import { parseTrace, type TraceFile } from '../format/read.ts';

function isWithin(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way !== '' && way.split(sep)[0] !== '..' && !isAbsolute(way);
}

/** `file:///data/NAME`, where SimKube mounts its traces, means NAME in the folder too. */
export async function readTraceIn(folder: string | undefined, location: string): Promise<TraceFile> {
  if (folder === undefined) throw new UsageError('traces may not be read: start the controller with --trace-dir');
  const path = location.replace(/^file:\/\//, '');
  if (/^\w+:\/\//.test(path)) throw new UsageError(`${location}: only files in the trace folder can be read`);
  const root = await realpath(folder);
  for (const candidate of [resolve(folder, path), join(folder, path.replace(/^\/data\//, ''))]) {
    const real = await realpath(candidate).catch(() => undefined);
    if (real !== undefined && isWithin(root, real)) return parseTrace(await readBinaryFile(real), location);
  }
  throw new UsageError(`${location}: there is no such file in the trace folder`);
}
