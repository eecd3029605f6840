import { BoundedMap } from '../kube/bounded-map.ts';
import type { KubeObject } from '../kube/types.ts';

/** A part of the latest object of some sort, as JSON. `label` is what precedes it: `"name":`, or nothing in a list. */
interface Part {
  readonly key: string;
  readonly label: string;
  value: unknown;
  text: string;
  readonly parts: Part[];
}

const REMEMBERED_SORTS = 32;
/** Down to the fields of a pod's container. */
const DEEPEST = 4;
const LONGEST_LIST = 8;
const LONGEST_REMEMBERED = 64 * 1024;

const partAt = (key: string, label: string): Part => ({ key, label, value: undefined, text: '', parts: [] });

function write(value: unknown, part: Part, depth: number): string {
  if (value === part.value) return part.text;
  const isWhole = typeof value !== 'object' || value === null || depth === DEEPEST || part.value === undefined;
  part.value = value;
  if (isWhole || (Array.isArray(value) && value.length > LONGEST_LIST)) return (part.text = JSON.stringify(value));
  const { parts } = part;
  const isList = Array.isArray(value);
  let text = '';
  let count = 0;
  for (const key of Object.keys(value)) {
    const member = (value as Record<string, unknown>)[key];
    if (member === undefined) continue;
    let inner = parts[count];
    if (inner?.key !== key || isList !== (inner.label === ''))
      inner = parts[count] = partAt(key, isList ? '' : `${JSON.stringify(key)}:`);
    text += (count++ > 0 ? ',' : '') + inner.label + write(member, inner, depth + 1);
  }
  return (part.text = isList ? `[${text}]` : `{${text}}`);
}

/** `JSON.stringify`, which does not write again what an object shares with the latest one like it. */
export class LikeJson {
  /** Objects whose first manager owns the very same fields were most likely made from one template. */
  readonly #latest = new BoundedMap<unknown, Part>(REMEMBERED_SORTS);

  stringify(object: object): string {
    const sort = (object as Partial<KubeObject>).metadata?.managedFields?.[0]?.fieldsV1;
    const latest = sort === undefined ? undefined : this.#latest.get(sort);
    const text = latest ? write(object, latest, 0) : JSON.stringify(object);
    if (sort && (!latest || text.length > LONGEST_REMEMBERED)) this.#latest.set(sort, partAt('', ''));
    return text;
  }
}
