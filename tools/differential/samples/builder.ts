// Fills in fields with values that are likely to be valid. It changes objects in place.
import type { Random } from '../../../src/clock/random.ts';
import { type FieldRecord, type FieldType, isPrimitive } from '../../../src/schema/catalog/records.ts';
import { type Fields, isObject, merged } from '../../parity/json.ts';
import { fieldsOf, lookUp, structOf, structsIn } from './fields.ts';
import { COMPANIONS, EXCLUSIVE, NEEDED } from './rules.ts';
import { BY_FIELD, BY_PRIMITIVE } from './values.ts';

/** How often a new struct gets each of its optional plain fields. */
const OPTIONAL_SHARE = 0.2;
const SECOND_ITEM_SHARE = 0.15;
const MAP_KEYS = ['alpha', 'beta'];

export function pick<T>(random: Random, choices: readonly T[]): T {
  return choices[random.below(choices.length)] as T;
}

/** Whether a pool that was found by a field's name alone holds the right sort of value for this field. */
function fits(value: unknown, type: FieldType): boolean {
  if (typeof type !== 'string') return 'list' in type ? fits(value, type.list) : isObject(value);
  if (type === 'string') return typeof value === 'string';
  return type.startsWith('int') && typeof value === 'number';
}

export class Builder {
  readonly #random: Random;

  constructor(random: Random) {
    this.#random = random;
  }

  /** Adds the fields that a valid object cannot do without. */
  complete(object: Fields, type: string): Fields {
    const required = fieldsOf(type).flatMap(([name, , , traits]) => (traits?.required ? [name] : []));
    const needed = lookUp(NEEDED, type)?.split(' ') ?? [];
    for (const choices of [...required, ...needed].map((names) => names.split('|'))) {
      if (choices.every((name) => object[name] === undefined)) this.set(object, type, [pick(this.#random, choices)]);
    }
    return object;
  }

  /** Gives the field at the end of `path` a new value, making whatever is missing on the way. */
  set(object: Fields, type: string, [name = '', ...rest]: readonly string[]): void {
    const field = fieldsOf(type).find(([candidate]) => candidate === name);
    if (!field) throw new Error(`${type} has no field ${name}`);
    for (const later of rest) this.#addCompanion(object, lookUp(COMPANIONS, type, `..${later}`));
    if (rest.length === 0 || object[name] === undefined) {
      const group = lookUp(EXCLUSIVE, type)?.split(/\s+/) ?? [];
      if (group.includes(name)) for (const rival of group) delete object[rival];
      const companion = this.#addCompanion(object, lookUp(COMPANIONS, type, `.${name}`));
      if (!(name in companion)) object[name] = this.#fieldValue(type, field);
    }
    const inner = structsIn(object[name], field[2]);
    if (rest.length > 0 && inner.length > 0) this.set(pick(this.#random, inner), structOf(field[2]) ?? '', rest);
  }

  #addCompanion(object: Fields, choices: readonly Fields[] = [{}]): Fields {
    const companion = structuredClone(pick(this.#random, choices));
    for (const [name, value] of Object.entries(companion)) {
      if (value === null) delete object[name];
      else object[name] = merged(object[name], value);
    }
    return companion;
  }

  #fieldValue(owner: string, [name, , type, traits]: FieldRecord): unknown {
    const byName = BY_FIELD[name]?.filter((value) => fits(value, type));
    const allowed = traits?.enum ? byName?.filter((value) => traits.enum?.includes(value as string)) : byName;
    return this.#value(type, lookUp(BY_FIELD, owner, `.${name}`) ?? (allowed?.length ? allowed : traits?.enum));
  }

  #value(type: FieldType, pool?: readonly unknown[]): unknown {
    if (typeof type !== 'string' && 'list' in type) {
      const count = this.#random.fraction() < SECOND_ITEM_SHARE ? 2 : 1;
      return [...new Set(Array.from({ length: count }, () => this.#value(type.list, pool)))];
    }
    if (pool) return structuredClone(pick(this.#random, pool));
    if (typeof type !== 'string') return { [pick(this.#random, MAP_KEYS)]: this.#value(type.map) };
    return isPrimitive(type) ? this.#value(type, BY_PRIMITIVE[type]) : this.#struct(type);
  }

  #struct(type: string): Fields {
    const object = this.complete({}, type);
    for (const [name, , fieldType] of fieldsOf(type)) {
      const isPlain = object[name] === undefined && structOf(fieldType) === undefined;
      if (isPlain && this.#random.fraction() < OPTIONAL_SHARE) this.set(object, type, [name]);
    }
    return object;
  }
}
