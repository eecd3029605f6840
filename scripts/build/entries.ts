import { existsSync, readFileSync } from 'node:fs';
import { basename } from 'node:path';

interface Manifest {
  readonly exports: Record<string, string | { types: string; default: string }>;
}

/** Source files by bundle name. `exports` in package.json is the one list of the library's entry points. */
export function libraryEntries(): Record<string, string> {
  const { exports } = JSON.parse(readFileSync('package.json', 'utf8')) as Manifest;
  const entries: Record<string, string> = {};
  for (const target of Object.values(exports)) {
    if (typeof target === 'string') continue;
    const source = target.types.replace('./dist/types/', 'src/').replace(/\.d\.ts$/, '.ts');
    if (existsSync(source)) entries[basename(target.default, '.js')] = source;
  }
  return entries;
}
