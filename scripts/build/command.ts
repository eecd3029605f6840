// Turns the chunks into the `kubetwin` command. It is CommonJS, since Node 20 has no code cache for ES modules:
// one start-up file with all that `main.ts` imports statically, and a file for each part that loads on first use.
import { spawnSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { build, type CommonOptions, transform } from 'esbuild';
import { type Chunk, reachable } from './chunks.ts';

export const COMMAND_SOURCE = 'src/cli/main.ts';

const AS_COMMONJS = {
  format: 'cjs',
  platform: 'node',
  target: 'node20',
  // `import()` does not work in a script that came from the code cache.
  supported: { 'dynamic-import': false },
  define: { 'import.meta': '__meta' },
  minifyWhitespace: true,
  lineLimit: 200,
  logLevel: 'error',
} satisfies CommonOptions;

/** The launcher calls this function. Wrapping here saves it from copying the source. */
const wrapped = (code: string): string => `(function(module,require,__meta){"use strict";${code}\n})`;

/** Joins chunks into one scope, and exports each one's namespace under its name for the lazy parts to use. */
async function joined(parts: readonly Chunk[]): Promise<string> {
  const imports = parts.map(({ name }, index) => `import * as part${index} from './${name}';`);
  const table = parts.map(({ name }, index) => `'./${name}': part${index}`);
  const { outputFiles } = await build({
    ...AS_COMMONJS,
    stdin: { contents: `${imports.join('')} export const parts = { ${table.join()} };` },
    bundle: true,
    write: false,
    plugins: [
      {
        name: 'chunks',
        setup(bundler) {
          bundler.onResolve({ filter: /^\.\// }, ({ path, kind }) =>
            kind === 'import-statement' ? { path: basename(path), namespace: 'chunk' } : { external: true },
          );
          bundler.onLoad({ filter: /./ }, ({ path }) => ({ contents: parts.find(({ name }) => name === path)?.text }));
        },
      },
    ],
  });
  return outputFiles.map(({ text }) => text).join('');
}

/** The command's files, by their path in dist/. */
export async function commandFiles(chunks: ReadonlyMap<string, Chunk>): Promise<Map<string, string>> {
  const all = reachable(chunks, ['main.js'], { lazy: true });
  const startup = reachable(chunks, ['main.js'], { lazy: false });
  const files = new Map([
    ['kubetwin.cjs', readFileSync('scripts/build/launcher.cjs', 'utf8')],
    ['cli/startup.js', wrapped(await joined(startup))],
  ]);
  const lazy = all.filter((chunk) => !startup.includes(chunk));
  await Promise.all(
    lazy.map(async ({ name, text }) => files.set(`cli/${name}`, wrapped((await transform(text, AS_COMMONJS)).code))),
  );
  return files;
}

/** Starts, uses and stops one cluster, so that the cache holds exactly the functions that this takes. */
export function writeCodeCache(): void {
  const home = mkdtempSync(join(tmpdir(), 'kubetwin-build-'));
  const args = ['dist/kubetwin.cjs', 'run', '--', process.execPath, 'scripts/build/trial.cjs'];
  const env = { ...process.env, KUBETWIN_HOME: home, KUBETWIN_WRITE_CODE_CACHE: '1' };
  const { status, stderr } = spawnSync(process.execPath, args, {
    env,
    timeout: 30_000,
    killSignal: 'SIGKILL',
    encoding: 'utf8',
  });
  rmSync(home, { recursive: true, force: true });
  if (status !== 0)
    console.error(`The trial run that fills the code cache failed, so start-up may be slower.\n${stderr}`);
}
