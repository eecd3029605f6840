import { BoundedMap } from '../kube/bounded-map.ts';
import type { KubeObject } from '../kube/types.ts';

/** A part of the latest object of some sort, as JSON. Its text starts with its `label`: `,"name":` or just the comma. */
interface Part {
  readonly key: string;
  readonly isItem: boolean;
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

function partAt(key: string, isItem: boolean, position: number): Part {
  const label = (position > 0 ? ',' : '') + (isItem ? '' : `${JSON.stringify(key)}:`);
  return { key, isItem, label, value: undefined, text: '', parts: [] };
}

function write(value: unknown, part: Part, depth: number): string {
  const isWhole = typeof value !== 'object' || value === null || depth === DEEPEST || part.value === undefined;
  part.value = value;
  if (isWhole || (Array.isArray(value) && value.length > LONGEST_LIST))
    return (part.text = part.label + JSON.stringify(value));
  const { parts } = part;
  const isList = Array.isArray(value);
  let text = '';
  let count = 0;
  const keys = Object.keys(value);
  for (let at = 0; at < keys.length; at++) {
    const key = keys[at] as string;
    const member = (value as Record<string, unknown>)[key];
    if (member === undefined) continue;
    let inner = parts[count];
    if (inner?.key !== key || inner.isItem !== isList) inner = parts[count] = partAt(key, isList, count);
    text += member === inner.value ? inner.text : write(member, inner, depth + 1);
    count++;
  }
  return (part.text = part.label + (isList ? `[${text}]` : `{${text}}`));
}

/** `JSON.stringify`, which does not write again what an object shares with the latest one like it. */
export class LikeJson {
  /** Objects whose first manager owns the very same fields were most likely made from one template. */
  readonly #latest = new BoundedMap<unknown, Part>(REMEMBERED_SORTS);

  stringify(object: object): string {
    const sort = (object as Partial<KubeObject>).metadata?.managedFields?.[0]?.fieldsV1;
    const latest = sort === undefined ? undefined : this.#latest.get(sort);
    const text = latest ? write(object, latest, 0) : JSON.stringify(object);
    if (sort && (!latest || text.length > LONGEST_REMEMBERED)) this.#latest.set(sort, partAt('', true, 0));
    return text;
  }
}
