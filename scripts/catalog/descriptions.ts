// Puts the text for `kubectl explain` into the bundle. It comes from the comments of @kubernetes/client-node,
// whose pinned release was generated from the OpenAPI document of the same Kubernetes as the catalog.
import { existsSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import type { Plugin } from 'esbuild';
import { Catalog } from '../../src/schema/catalog/catalog.ts';
import data from '../../src/schema/catalog/catalog.json' with { type: 'json' };
import { capitalised } from '../../src/schema/openapi/operations.ts';

const COMMENTED = /\/\*\*\n\s*\* (.*)\n\s*\*\/\n\s*(?:export declare class|'([^']+)')/g;

export const fieldDescriptions: Plugin = {
  name: 'field-descriptions',
  setup(bundler) {
    const descriptions = readDescriptions();
    bundler.onLoad({ filter: /openapi[\\/]descriptions\.ts$/ }, () => ({
      contents: `export const DESCRIPTIONS = JSON.parse(${JSON.stringify(JSON.stringify(descriptions))});`,
    }));
    // Resolved here, so that the first `kubectl get` does not have to load every description.
    bundler.onLoad({ filter: /column-descriptions\.json$/ }, ({ path }) => ({
      loader: 'json',
      contents: JSON.stringify(JSON.parse(readFileSync(path, 'utf8')), (_, value) =>
        typeof value.field === 'string' ? descriptions[value.field] : value,
      ),
    }));
  },
};

function readDescriptions(): Record<string, string> {
  const models = join(dirname(createRequire(import.meta.url).resolve('@kubernetes/client-node')), 'gen/models');
  const catalog = new Catalog();
  const descriptions: Record<string, string> = {};
  for (const type of Object.keys(data.types)) {
    const file = modelNames(type)
      .map((name) => join(models, `${name}.d.ts`))
      .find((path) => existsSync(path));
    if (file === undefined) continue;
    const fields = new Map(catalog.jsonFields(type).map(([name]) => [lettersOf(name), name]));
    for (const [, text = '', member] of readFileSync(file, 'utf8').matchAll(COMMENTED)) {
      const field = member === undefined ? undefined : fields.get(lettersOf(member));
      if (member === undefined) descriptions[type] = restored(text);
      else if (field !== undefined) descriptions[`${type}/${field}`] = restored(text);
    }
  }
  return descriptions;
}

/** A model is named for its version and type, and also for its group if that is ambiguous. */
function modelNames(type: string): string[] {
  const parts = type.split('.').map(capitalised);
  return [parts.slice(-3).join(''), parts.slice(-2).join('')];
}

/** The models rename fields: `_default`, `x_kubernetes_list_type`. */
function lettersOf(name: string): string {
  return name.replace(/[^a-z\d]/gi, '');
}

/** The generator escaped quotes, and turned each line break into a space. */
function restored(text: string): string {
  return text
    .replace(/\\(["'\\])/g, '$1')
    .replace(/(?<=\S) {2,}(?=\S)/g, '\n\n')
    .trim();
}
