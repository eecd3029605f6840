import { equal } from './json.ts';

/** Values that are made one after another are often equal, as the pods of one template are, and can then be one. */
export class Latest<T> {
  #value: T | undefined;

  share(value: T): T {
    if (this.#value === undefined || !equal(value, this.#value)) this.#value = value;
    return this.#value;
  }
}
