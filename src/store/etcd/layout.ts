// Where a store's entries are in etcd, and the three keys of our own that lie beside them.
import { UsageError } from '../../kube/errors.ts';
import { isObject } from '../../kube/json.ts';
import { keyOfText, textOfKey } from '../etcd-protocol/fields.ts';

export interface Naming {
  /** Every collection's name starts with this, and ends with a slash as it does. */
  readonly ownPrefix: string;
  /** What takes its place in etcd. */
  readonly etcdPrefix: string;
  /** The collection of a key that has the collection's name in front. */
  collectionAt(fullKey: string): string | undefined;
}

/** What the replicas of a cluster agree on. Only a restore ever changes it. */
export interface Charter {
  readonly version: number;
  /** Added to etcd's revisions, which cannot jump ahead as those of a restored cluster must. */
  readonly revisionOffset: number;
  readonly notes: readonly (readonly [string, unknown])[];
  readonly restoring?: true;
}

export const CHARTER_VERSION = 1;

export class EtcdLayout {
  /** All our keys. */
  readonly range: { readonly key: string; readonly rangeEnd: string };
  /** The three below. */
  readonly ownKeys: { readonly key: string; readonly rangeEnd: string };
  readonly charter: string;
  /** Every commit puts its own id here. So its revision is that of the last commit, and a watch tells whose that was. */
  readonly head: string;
  /** Every commit requires this key to be as its writer last saw it. Writing it voids all commits that are on their way. */
  readonly fence: string;
  readonly #naming: Naming;

  constructor(naming: Naming) {
    const prefix = keyOfText(naming.etcdPrefix);
    this.#naming = naming;
    this.ownKeys = { key: `${prefix}.kubetwin/`, rangeEnd: `${prefix}.kubetwin0` };
    this.range = { key: prefix, rangeEnd: `${prefix.slice(0, -1)}0` };
    this.charter = `${this.ownKeys.key}charter`;
    this.head = `${this.ownKeys.key}head`;
    this.fence = `${this.ownKeys.key}fence`;
  }

  /** Undefined for a collection that has no place in etcd. */
  keyOf(collection: string, key: string): string | undefined {
    const { ownPrefix, etcdPrefix } = this.#naming;
    const fullKey = collection + key;
    return this.#naming.collectionAt(fullKey) === collection
      ? keyOfText(etcdPrefix + fullKey.slice(ownPrefix.length))
      : undefined;
  }

  locate(etcdKey: string): { collection: string; key: string } | undefined {
    if (etcdKey.startsWith(this.ownKeys.key)) return undefined;
    const fullKey = this.#naming.ownPrefix + textOfKey(etcdKey.slice(this.range.key.length));
    const collection = this.#naming.collectionAt(fullKey);
    return collection === undefined ? undefined : { collection, key: fullKey.slice(collection.length) };
  }

  /** `bytes` are those of the charter's key, in a range that is not empty. */
  readCharter(bytes: Uint8Array | undefined): Charter {
    if (bytes === undefined) {
      throw new UsageError(
        `etcd has keys under ${this.#naming.etcdPrefix} that are not kubetwin's; choose another --etcd-prefix`,
      );
    }
    let charter: unknown;
    try {
      charter = JSON.parse(Buffer.from(bytes).toString());
    } catch {
      charter = undefined;
    }
    if (!isObject(charter)) throw new UsageError(`the key ${this.charter} in etcd is damaged`);
    if (charter.version !== CHARTER_VERSION) {
      const found = JSON.stringify(charter.version);
      throw new UsageError(
        `${this.charter} in etcd has format version ${found}, but this kubetwin reads only version ${CHARTER_VERSION}`,
      );
    }
    return charter as unknown as Charter;
  }
}
