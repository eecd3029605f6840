import { own } from '../../kube/json.ts';
import { type Schema, valuesOf } from './schema.ts';

export interface ResolvedPath {
  readonly steps: readonly { readonly key: string; readonly inMap: boolean }[];
  readonly schema: Schema;
}

/** Follows `.a.b` or `.a['b.c']` through a schema. Gives the problem if it leads nowhere. */
export function resolveFieldPath(path: string, root: Schema, { brackets = true } = {}): ResolvedPath | string {
  const steps: { key: string; inMap: boolean }[] = [];
  let schema = root;
  for (let rest = path; rest !== ''; ) {
    if (rest.startsWith('[') && !brackets) return 'array notation is not allowed';
    const [step, name, quoted] = /^(?:\.([^.[\]]+)|\['((?:[^'\\]|\\.)*)'\])/.exec(rest) ?? [];
    if (step === undefined) {
      if (rest === '.') return 'unexpected end of JSON path';
      return rest.startsWith('.')
        ? 'does not refer to a valid field'
        : `expected [ or . but got: ${/^[^.[\]]*/.exec(rest)?.[0]}`;
    }
    const key = name ?? quoted?.replace(/\\(.)/g, '$1') ?? '';
    const child = schema.properties ? own(schema.properties, key) : valuesOf(schema);
    if (!child) return 'does not refer to a valid field';
    steps.push({ key, inMap: !schema.properties });
    schema = child;
    rest = rest.slice(step.length);
  }
  return { steps, schema };
}
