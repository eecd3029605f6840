// Builds dist/: the library as ES modules, and the command from the same chunks. Run it through `npm run build`.
import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { build } from 'esbuild';
import { type Chunk, reachable } from './build/chunks.ts';
import { COMMAND_SOURCE, commandFiles, writeCodeCache } from './build/command.ts';
import { libraryEntries } from './build/entries.ts';
import { licences } from './build/licences.ts';
import { largeJsonAsText, namedCommonJsExports, spreadsSharingClasses } from './build/plugins.ts';
import { pageInputs, reportPage } from './build/report-page.ts';
import { fieldDescriptions } from './catalog/descriptions.ts';

/** Bundled CommonJS libraries call `require` for Node's own modules. */
const REQUIRE =
  "import{createRequire as __createRequire}from'node:module';const require=__createRequire(import.meta.url);\n";

function write(name: string, text: string): void {
  const file = join('dist', name);
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, text, { mode: text.startsWith('#!') ? 0o755 : 0o644 });
}

const library = libraryEntries();
const hasCommand = existsSync(COMMAND_SOURCE);

// One pass over all entry points, split at each `import()`, puts every module in exactly one chunk.
const { outputFiles, metafile } = await build({
  entryPoints: { ...library, ...(hasCommand && { main: COMMAND_SOURCE }) },
  outdir: 'dist',
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node20',
  mainFields: ['module', 'main'],
  external: ['vitest', 'bufferutil', 'utf-8-validate'],
  // Names are kept, so that stack traces and profiles can be read.
  minifyWhitespace: true,
  minifySyntax: true,
  lineLimit: 200,
  legalComments: 'none',
  plugins: [fieldDescriptions, largeJsonAsText, namedCommonJsExports, spreadsSharingClasses, reportPage],
  metafile: true,
  write: false,
  logLevel: 'warning',
}).catch(() => process.exit(1));

const chunks = new Map<string, Chunk>();
for (const { path, text } of outputFiles) {
  const name = basename(path);
  const { imports = [], entryPoint } = metafile.outputs[`dist/${name}`] ?? {};
  const imported = (kind: string): string[] =>
    imports.filter((entry) => entry.kind === kind && !entry.external).map((entry) => basename(entry.path));
  chunks.set(name, { name, text, entryPoint, imports: imported('import-statement'), lazy: imported('dynamic-import') });
}

const command = hasCommand ? await commandFiles(chunks) : new Map<string, string>();
rmSync('dist', { recursive: true, force: true });
const roots = Object.keys(library).map((name) => `${name}.js`);
for (const { name, text } of reachable(chunks, roots, { lazy: true })) {
  write(name, text.includes('typeof require') ? REQUIRE + text : text);
}
for (const [name, text] of command) write(name, text);
write('LICENSES.txt', licences([...Object.keys(metafile.inputs), ...pageInputs]));
if (hasCommand) writeCodeCache();
