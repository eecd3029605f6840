// Users' files. Every failure is a `UsageError` that names the file, and the line where there is one.
import { readFile } from 'node:fs/promises';
import { messageOf, UsageError } from '../kube/errors.ts';
import { own } from '../kube/json.ts';
import { DecodeError } from './decode-error.ts';
import { parseJson } from './json.ts';
import { decodeText } from './text.ts';

const READ_FAILURES = { ENOENT: 'no such file', EISDIR: 'it is a directory', EACCES: 'permission denied' };

export async function readBinaryFile(path: string): Promise<Buffer> {
  try {
    return await readFile(path);
  } catch (error) {
    const cause = own(READ_FAILURES, (error as NodeJS.ErrnoException).code ?? '') ?? messageOf(error);
    throw new UsageError(`cannot read ${path}: ${cause}`, { cause: error });
  }
}

export async function readTextFile(path: string): Promise<string> {
  return decodeText(await readBinaryFile(path));
}

async function parseJsonOrYaml(text: string, textAt: RegExp | undefined): Promise<unknown[]> {
  let jsonError: unknown;
  if (/^\s*[[{]/.test(text)) {
    try {
      return [parseJson(text)];
    } catch (error) {
      jsonError = error;
    }
  }
  const { parseYamlDocuments } = await import('./yaml.ts');
  try {
    return parseYamlDocuments(text, textAt);
  } catch (yamlError) {
    // YAML's flow style also starts with a brace, but a quoted first key suggests that JSON was meant.
    throw /^[\s[]*\{\s*"/.test(text) && !text.includes('\n---') ? jsonError : yamlError;
  }
}

/**
 * The documents in JSON or YAML text, without the empty ones. `textAt` matches the paths of the fields that hold text,
 * where YAML's unquoted `1.10`, `007` or `no` must not turn into another value.
 */
export async function parseDocuments(text: string, sourceName: string, textAt?: RegExp): Promise<unknown[]> {
  try {
    return await parseJsonOrYaml(text.replace(/^\ufeff/, ''), textAt);
  } catch (error) {
    if (!(error instanceof DecodeError)) throw error;
    const problem = error.message.replace(/^yaml: line \d+: /, '');
    throw new UsageError(`${sourceName}, line ${error.line ?? 1}: ${problem}`, { cause: error });
  }
}

export async function readDocuments(path: string, textAt?: RegExp): Promise<unknown[]> {
  return parseDocuments(await readTextFile(path), path, textAt);
}
