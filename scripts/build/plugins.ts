import { readFile } from 'node:fs/promises';
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, resolve } from 'node:path';
import type { Plugin } from 'esbuild';

/** V8 reads a large JSON string much faster than the same value written as a literal. */
export const largeJsonAsText: Plugin = {
  name: 'large-json-as-text',
  setup(bundler) {
    bundler.onLoad({ filter: /\.json$/ }, ({ path }) => {
      const text = JSON.stringify(JSON.parse(readFileSync(path, 'utf8')));
      if (text.length < 10_000 || /node_modules/.test(path)) return undefined;
      return { contents: `export default /* @__PURE__ */ JSON.parse(${JSON.stringify(text)})` };
    });
  },
};

/** Node gives `await import('a-commonjs-package')` named exports, but a split bundle would give it only a default. */
export const namedCommonJsExports: Plugin = {
  name: 'named-commonjs-exports',
  setup(bundler) {
    bundler.onResolve({ filter: /^[@a-z][^:]*$/ }, async ({ path, kind, resolveDir }) => {
      if (kind !== 'dynamic-import') return undefined;
      const target = await bundler.resolve(path, { kind: 'import-statement', resolveDir });
      if (target.external || target.errors.length > 0) return undefined;
      const isModule = /(^|[;}])\s*export\s*([{*]|default|const|function|class)/m.test(
        readFileSync(target.path, 'utf8'),
      );
      return isModule ? undefined : { path, namespace: 'commonjs', pluginData: target.path };
    });
    bundler.onLoad({ filter: /./, namespace: 'commonjs' }, ({ pluginData }) => {
      const file = pluginData as string;
      const names = Object.keys(createRequire(file)(file) as object).filter((name) => /^(?!default$)\w+$/.test(name));
      const contents = [
        `const library = require(${JSON.stringify(file)}); export default library;`,
        ...names.map((name) => `const _${name} = library.${name}; export { _${name} as ${name} };`),
      ];
      return { contents: contents.join('\n'), resolveDir: dirname(file) };
    });
  },
};

/**
 * On Node 20, `{ ...object, newKey }` gives each result a hidden class of its own. That makes the copy ten times slower,
 * adds 300 bytes to it, and defeats the inline caches of all code that reads it. V8 takes that path only where the
 * spread comes first, so this puts the spread of nothing before it.
 */
export const spreadsSharingClasses: Plugin = {
  name: 'spreads-sharing-classes',
  setup(build) {
    const source = resolve('src');
    build.onLoad({ filter: /\.ts$/ }, async ({ path }) => {
      if (!path.startsWith(source)) return undefined;
      const text = await readFile(path, 'utf8');
      const changed = text.replace(/([(=,:?[>&|]|\breturn)(\s*)\{(?=\s+\.\.\.)/g, '$1$2{ ...__nothing,');
      return changed === text ? undefined : { contents: `${changed}\nvar __nothing;`, loader: 'ts' };
    });
  },
};
