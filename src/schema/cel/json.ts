// Between JSON and CEL values. Objects are wrapped rather than copied, so an expression pays only for what it reads.

import { isObject, type JsonObject, own } from '../../kube/json.ts';
import { fail } from './errors.ts';
import { formatNanoseconds, formatTimestamp, parseNanoseconds, parseTimestamp } from './time.ts';
import { type CelType, DURATION, DYN, paramOf, TIMESTAMP } from './types.ts';
import { CelMap, duration, isList, type List, Opaque, timestamp, type Value, type Wrapped } from './values.ts';

class JsonMap extends CelMap {
  readonly type: string;
  readonly #json: JsonObject;
  readonly #declared: CelType;
  #read: Map<string, Value> | undefined;
  #keys: readonly string[] | undefined;

  constructor(json: JsonObject, declared: CelType) {
    super();
    this.type = declared.fields ? declared.name : 'map';
    this.#json = json;
    this.#declared = declared;
  }

  get(name: Value): Value | undefined {
    if (typeof name !== 'string') return undefined;
    const known = this.#read?.get(name);
    if (known !== undefined) return known;
    const { fields } = this.#declared;
    const field = fields?.get(name);
    const json = own(this.#json, field?.key ?? name);
    // In an object, unlike a map, a null field counts as absent.
    if (json === undefined || (json === null && fields)) return undefined;
    const value = fromJson(json, field?.type ?? paramOf(this.#declared, 1));
    if (typeof value === 'object') (this.#read ??= new Map()).set(name, value);
    return value;
  }

  keys(): readonly string[] {
    return (this.#keys ??= Object.keys(this.#json).filter((key) => this.#json[key] !== undefined));
  }
}

function fromText(text: string, { name }: CelType): Value {
  if (name === 'bytes') return Buffer.from(text, 'base64');
  if (name === DURATION.name) {
    return duration(parseNanoseconds(text, { days: true }) ?? fail(`Invalid duration ${text}`));
  }
  if (name !== TIMESTAMP.name) return text;
  const full = text.length === 'yyyy-mm-dd'.length ? `${text}T00:00:00Z` : text.toUpperCase();
  return timestamp(parseTimestamp(full) ?? fail(`Invalid date-time formatted string ${text}`));
}

function fromList(json: readonly unknown[], type: CelType): List {
  const items = json.map((item) => fromJson(item, paramOf(type, 0)));
  const keys = type.listKeys;
  if (!keys) return items;
  const identify = (item: Value): string =>
    JSON.stringify(toJson(keys.length > 0 && item instanceof CelMap ? keys.map((key) => item.get(key) ?? null) : item));
  return Object.assign(items, { identify });
}

/** Whole numbers become ints unless the type says double. What is already a CEL value passes through. */
export function fromJson(json: unknown, type: CelType = DYN): Value {
  if (typeof json === 'string') return fromText(json, type);
  if (typeof json === 'number') {
    return type.name !== 'double' && Number.isInteger(json) && Math.abs(json) < 2 ** 63 ? BigInt(json) : json;
  }
  if (Array.isArray(json)) return fromList(json, type);
  if (json instanceof CelMap || json instanceof Opaque || json instanceof Uint8Array) return json;
  return isObject(json) ? new JsonMap(json, type) : ((json ?? null) as Value);
}

export function toJson(value: Value): unknown {
  if (typeof value === 'bigint') return Number(value);
  if (typeof value !== 'object' || value === null) return value;
  if (isList(value)) return value.map(toJson);
  if (value instanceof Uint8Array) return Buffer.from(value).toString('base64');
  if (value instanceof CelMap) return Object.fromEntries(value.entries().map((entry) => entry.map(toJson)));
  if (value.type === TIMESTAMP.name) return formatTimestamp((value as Wrapped).value);
  if (value.type === DURATION.name) return formatNanoseconds((value as Wrapped).value);
  return toJson(fromJson(value.identity));
}
