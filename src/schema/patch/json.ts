// JSON Patch (RFC 6902) as the real server reads it: negative indexes count from the end, and a key that is missing
// reads as null, so it can be replaced, copied and tested.
import { tooLarge } from '../../kube/errors.ts';
import { equal, isObject, type JsonObject, own, setOwn } from '../../kube/json.ts';
import { undecodable, unprocessable } from './errors.ts';

const MAX_OPERATIONS = 10_000;
/** Each copy can double the object, so a short patch could otherwise exhaust memory. */
const MAX_COPIED_BYTES = 3 * 1024 * 1024;

type Container = unknown[] | Record<string, unknown>;

export function applyJsonPatch(object: JsonObject, patch: unknown): JsonObject {
  const draft = new Draft(object);
  let copiedBytes = 0;
  for (const { op, path, from, value = null } of readOperations(patch)) {
    if (typeof path !== 'string') throw unprocessable();
    if (op === 'add') draft.add(path, value);
    else if (op === 'remove') draft.remove(path);
    else if (op === 'replace') draft.replace(path, value);
    else if (op === 'move' && typeof from === 'string') draft.add(path, draft.remove(from));
    else if (op === 'copy' && typeof from === 'string' && from !== '') {
      const text = JSON.stringify(draft.get(from));
      copiedBytes += text.length;
      if (copiedBytes > MAX_COPIED_BYTES) throw unprocessable();
      draft.add(path, JSON.parse(text));
    } else if (op !== 'test' || !equal(draft.get(path), value)) throw unprocessable();
  }
  return draft.root;
}

function readOperations(patch: unknown): JsonObject[] {
  if (patch === null) return [];
  if (!Array.isArray(patch)) throw undecodable(patch, 'value of type []handlers.jsonPatchOp');
  const operations = patch.map((item: unknown) => {
    const operation = item ?? {};
    if (!isObject(operation)) throw undecodable(operation, 'value of type handlers.jsonPatchOp');
    for (const name of ['op', 'path', 'from']) {
      const field = operation[name] ?? '';
      if (typeof field !== 'string') throw undecodable(field, `struct field jsonPatchOp.${name} of type string`);
    }
    return operation;
  });
  if (operations.length > MAX_OPERATIONS) {
    throw tooLarge(`The allowed maximum operations in a JSON patch is ${MAX_OPERATIONS}, got ${operations.length}`);
  }
  return operations;
}

/** An object being edited. Each container is copied at most once, however many operations touch it. */
class Draft {
  root: JsonObject;
  readonly #copies = new Set<unknown>();

  constructor(root: JsonObject) {
    this.root = root;
  }

  get(pointer: string): unknown {
    if (pointer === '') return this.root;
    const { parents, last } = parsePointer(pointer);
    return childOf(parents.reduce<unknown>(childOf, this.root), last) ?? null;
  }

  add(pointer: string, value: unknown): void {
    const [parent, key] = this.#open(pointer);
    if (!Array.isArray(parent)) setOwn(parent, key, value);
    else parent.splice(key === '-' ? parent.length : position(key, parent.length + 1), 0, value);
  }

  remove(pointer: string): unknown {
    const [parent, key] = this.#open(pointer);
    const value = childOf(parent, key);
    if (value === undefined) throw unprocessable();
    if (Array.isArray(parent)) parent.splice(position(key, parent.length), 1);
    else delete parent[key];
    return value;
  }

  replace(pointer: string, value: unknown): void {
    if (pointer !== '') setChild(...this.#open(pointer), value);
    else if (isObject(value)) this.root = value;
    else throw unprocessable();
  }

  /** The writable container that holds the pointer's target, and the target's key in it. */
  #open(pointer: string): [Container, string] {
    const { parents, last } = parsePointer(pointer);
    let parent = this.#writable(this.root);
    this.root = parent as JsonObject;
    for (const key of parents) {
      const child = this.#writable(childOf(parent, key));
      setChild(parent, key, child);
      parent = child;
    }
    return [parent, last];
  }

  #writable(value: unknown): Container {
    if (this.#copies.has(value)) return value as Container;
    if (typeof value !== 'object' || value === null) throw unprocessable();
    const copy = Array.isArray(value) ? [...(value as unknown[])] : { ...value };
    this.#copies.add(copy);
    return copy;
  }
}

function parsePointer(pointer: string): { parents: string[]; last: string } {
  // The real server ignores whatever comes before the first slash.
  const [, ...parents] = pointer.split('/').map((key) => key.replaceAll('~1', '/').replaceAll('~0', '~'));
  const last = parents.pop();
  if (last === undefined) throw unprocessable();
  return { parents, last };
}

function position(key: string, length: number): number {
  const index = Number(key);
  if (!/^[+-]?\d+$/.test(key) || index >= length || index < -length) throw unprocessable();
  return index < 0 ? index + length : index;
}

function childOf(parent: unknown, key: string): unknown {
  if (Array.isArray(parent)) return parent[position(key, parent.length)];
  if (!isObject(parent)) throw unprocessable();
  return own(parent, key);
}

function setChild(parent: Container, key: string, value: unknown): void {
  if (Array.isArray(parent)) parent[position(key, parent.length)] = value;
  else setOwn(parent, key, value);
}
