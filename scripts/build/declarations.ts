// Writes dist/types: the declarations of the library's entry points and of all that they import.
import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { libraryEntries } from './entries.ts';

const PROJECT = '.cache/tsconfig.declarations.json';

const files = Object.values(libraryEntries()).map((source) => `../${source}`);
const compilerOptions = {
  noEmit: false,
  // `npm run typecheck` does the checking.
  noCheck: true,
  declaration: true,
  emitDeclarationOnly: true,
  rootDir: '../src',
  outDir: '../dist/types',
};

if (files.length > 0) {
  writeFileSync(PROJECT, JSON.stringify({ extends: '../tsconfig.json', compilerOptions, files, include: [] }));
  execFileSync(process.execPath, ['node_modules/typescript/bin/tsc', '-p', PROJECT], { stdio: 'inherit' });
}
