// Bundles the report's page for the browser, and puts it into the program as text.
import { build, type Plugin } from 'esbuild';

const { outputFiles, metafile } = await build({
  entryPoints: ['src/replay/page/main.tsx'],
  outdir: 'page',
  bundle: true,
  minify: true,
  target: 'es2022',
  banner: { js: '/* With uPlot (c) Leon Sorokin and Preact (c) Jason Miller, both under the MIT licence. */' },
  metafile: true,
  write: false,
});

const textOf = (extension: string): string =>
  JSON.stringify(outputFiles.find(({ path }) => path.endsWith(extension))?.text);

/** For their licences. */
export const pageInputs: readonly string[] = Object.keys(metafile.inputs);

export const reportPage: Plugin = {
  name: 'report-page',
  setup(bundler) {
    bundler.onLoad({ filter: /replay[\\/]page-bundle\.ts$/ }, () => ({
      contents: `export const SCRIPT = ${textOf('.js')}; export const STYLE = ${textOf('.css')};`,
    }));
  },
};
