// The hashes by which SimKube knows a spec.
import { compareText, isObject, type JsonObject, omit } from '../../kube/json.ts';
import { EVERY, textsAt, updateAt, valuesAt } from '../places.ts';
import { sipHash13 } from './siphash.ts';

/** The bytes that Rust feeds to a hasher, one to a character. Lists and maps add no marks of their own. */
function streamOf(value: unknown): string {
  if (typeof value === 'string') {
    return `${Buffer.byteLength(value) === value.length ? value : Buffer.from(value).toString('latin1')}\xff`;
  }
  if (typeof value === 'boolean') return value ? '\x01' : '\x00';
  if (Array.isArray(value)) return value.map(streamOf).join('');
  if (isObject(value)) {
    const keys = Object.keys(value).filter((key) => value[key] !== undefined);
    return keys.sort(compareText).reduce((stream, key) => stream + streamOf(key) + streamOf(value[key]), '');
  }
  const word = Buffer.alloc(8);
  if (Number.isInteger(value)) word.writeBigUInt64LE(BigInt.asUintN(64, BigInt(Number(value))));
  else if (typeof value === 'number') word.writeDoubleLE(value);
  return word.toString('latin1');
}

export const specHash = (spec: unknown): bigint => sipHash13(Buffer.from(streamOf(spec), 'latin1'));

const withoutTokens = (owner: unknown, list: string): unknown[] =>
  valuesAt(owner, [list, EVERY]).filter((item) => !textsAt(item, ['name'])[0]?.startsWith('kube-api-access'));

/** Covers what all pods of one template have in common once they are admitted. */
export function podHash(podSpec: object): bigint {
  const stable = (container: unknown): unknown =>
    isObject(container)
      ? { ...omit(container, 'ports'), volumeMounts: withoutTokens(container, 'volumeMounts') }
      : container;
  const spec = omit(podSpec as JsonObject, 'nodeName', 'serviceAccount', 'serviceAccountName');
  return specHash(updateAt({ ...spec, volumes: withoutTokens(spec, 'volumes') }, ['containers', EVERY], stable));
}
