// Writes dist/types: the declarations of what the library's entry points export, and of the types that these name.
import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { libraryEntries } from './entries.ts';
import { publicTypes } from './public-types.ts';

const PROJECT = '.cache/tsconfig.declarations.json';
const ALL_TYPES = '.cache/types';

const sources = Object.values(libraryEntries());
const compilerOptions = {
  noEmit: false,
  // `npm run typecheck` does the checking.
  noCheck: true,
  declaration: true,
  emitDeclarationOnly: true,
  stripInternal: true,
  rootDir: '../src',
  outDir: `../${ALL_TYPES}`,
};

const files = sources.map((source) => `../${source}`);
writeFileSync(PROJECT, JSON.stringify({ extends: '../tsconfig.json', compilerOptions, files, include: [] }));
execFileSync(process.execPath, ['node_modules/typescript/bin/tsc', '-p', PROJECT], { stdio: 'inherit' });

const entries = sources.map((source) => source.replace(/^src\/(.*)\.ts$/, '$1.d.ts'));
for (const [name, text] of publicTypes(entries, (file) => readFileSync(join(ALL_TYPES, file), 'utf8'))) {
  const file = join('dist/types', name);
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, text);
}
