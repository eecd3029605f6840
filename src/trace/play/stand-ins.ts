// Empty objects in the place of those that pods need and a trace lacks.
import type { Client } from '../../client/client.ts';
import { DRIVER } from '../../controllers/storage/simulated-driver.ts';
import { ignoreAlreadyExists, ignoreNotFound } from '../../kube/errors.ts';
import { isObject, type JsonObject } from '../../kube/json.ts';
import type { Kind } from '../../kube/kind.ts';
import {
  ConfigMap,
  Namespace,
  PersistentVolumeClaim,
  PriorityClass,
  RuntimeClass,
  Secret,
  ServiceAccount,
  StorageClass,
} from '../../kube/types.ts';
import { readAt, textsAt } from '../places.ts';
import { type Reference, referencesOf } from '../templates.ts';
import { appliedObjects, entryOf, type Trace, type TraceObject } from '../trace.ts';
import type { Notebook } from './notes.ts';
import { CLASS_NAMES } from './prepare.ts';
import type { Venue } from './venue.ts';

const KINDS: Readonly<Record<Reference['kind'], Kind>> = {
  ServiceAccount,
  ConfigMap,
  Secret,
  PersistentVolumeClaim,
  PriorityClass,
  RuntimeClass,
};

const keysOf = (object: unknown): string[] =>
  ['data', 'binaryData'].flatMap((field) => Object.keys(readAt(object, [field]) ?? {}));

/** What a trace tells of classes that it only names: an admitted pod carries their values. */
function classFieldsIn(trace: Trace): Map<string, JsonObject> {
  const fields = new Map<string, JsonObject>();
  for (const { kind, metadata, spec, value, preemptionPolicy, overhead } of appliedObjects(trace)) {
    if (kind === 'PriorityClass') fields.set(`${kind} ${metadata.name}`, { value, preemptionPolicy });
    if (kind === 'RuntimeClass') fields.set(`${kind} ${metadata.name}`, { overhead });
    if (kind !== 'Pod' || !isObject(spec)) continue;
    for (const name of spec.priority == null ? [] : textsAt(spec, ['priorityClassName'])) {
      fields.set(`PriorityClass ${name}`, { value: spec.priority, preemptionPolicy: spec.preemptionPolicy });
    }
    for (const name of spec.overhead == null ? [] : textsAt(spec, ['runtimeClassName'])) {
      fields.set(`RuntimeClass ${name}`, { overhead: { podFixed: spec.overhead } });
    }
  }
  return fields;
}

/** Namespaces are given as the trace names them. */
export class StandIns {
  readonly #client: Client;
  readonly #trace: Trace;
  readonly #venue: Venue;
  readonly #notes: Notebook;
  /** What is known to exist, by namespace, with the keys that it holds. */
  readonly #present = new Map<string, Map<string, Set<string>>>();
  readonly #references = new WeakMap<JsonObject, readonly Reference[]>();
  #classFields: Map<string, JsonObject> | undefined;

  constructor(client: Client, trace: Trace, venue: Venue, notes: Notebook) {
    this.#client = client;
    this.#trace = trace;
    this.#venue = venue;
    this.#notes = notes;
  }

  async provideNamespace(namespace: string): Promise<void> {
    if (this.#present.has(namespace)) return;
    if (await this.#create(Namespace, undefined, this.#venue.namespaceFor(namespace), {})) {
      this.#notes.standIn({ kind: 'Namespace', name: namespace });
    }
    // A pod would be refused if it came before the controller that makes this account.
    await this.#create(ServiceAccount, namespace, 'default', {});
    this.#present.set(namespace, new Map());
  }

  async provideForPod(spec: JsonObject, namespace: string): Promise<void> {
    const references = this.#references.get(spec) ?? referencesOf(spec);
    this.#references.set(spec, references);
    for (const { kind, name, keys, optional } of references) {
      if (optional) continue;
      const ownKeys = await this.#provide(KINDS[kind], namespace, name, this.#fieldsFor(kind, name));
      // A tracer notes only changes to a spec, so even a recorded ConfigMap or Secret lacks the keys that came later.
      const lacking = keys.filter((key) => !ownKeys.has(key));
      if (lacking.length === 0) continue;
      this.#notes.standIn({ kind, namespace, name });
      const data = Object.fromEntries(lacking.map((key) => [key, '']));
      await this.#client.patch(KINDS[kind], { name, namespace: this.#venue.namespaceFor(namespace) }, 'merge', {
        data,
      });
      for (const key of lacking) ownKeys.add(key);
    }
  }

  async provideStorageClasses(object: TraceObject): Promise<void> {
    for (const name of CLASS_NAMES.flatMap((pattern) => textsAt(object, pattern))) {
      await this.#provide(StorageClass, '', name, { provisioner: DRIVER });
    }
  }

  /** The trace has written or deleted an object, so what was known of it no longer holds. */
  forget({ kind, metadata: { namespace, name } }: TraceObject): void {
    this.#present.get(namespace ?? '')?.delete(`${kind} ${name}`);
  }

  async #provide(kind: Kind, namespace: string, name: string, fields: JsonObject): Promise<Set<string>> {
    const scope = kind.namespaced ? namespace : undefined;
    const present = entryOf(this.#present, scope ?? '', () => new Map());
    const key = `${kind.kind} ${name}`;
    const known = present.get(key);
    if (known) return known;
    const found = await this.#client
      .get(kind, { name, namespace: scope && this.#venue.namespaceFor(scope) })
      .catch(ignoreNotFound);
    const isMade = found === undefined && (await this.#create(kind, scope, name, fields));
    if (isMade) this.#notes.standIn({ kind: kind.kind, namespace: scope, name });
    return entryOf(present, key, () => new Set(keysOf(found)));
  }

  #fieldsFor(kind: Reference['kind'], name: string): JsonObject {
    if (kind === 'PersistentVolumeClaim') {
      return { spec: { accessModes: ['ReadWriteMany'], resources: { requests: { storage: '1Gi' } } } };
    }
    if (KINDS[kind].namespaced) return {};
    const told = (this.#classFields ??= classFieldsIn(this.#trace)).get(`${kind} ${name}`);
    return kind === 'PriorityClass' ? { ...told, value: readAt(told, ['value']) ?? 0 } : { handler: 'runc', ...told };
  }

  async #create(kind: Kind, namespace: string | undefined, name: string, fields: JsonObject): Promise<boolean> {
    const metadata = { name, namespace: namespace && this.#venue.namespaceFor(namespace) };
    const object = this.#venue.adaptObject({ ...fields, apiVersion: kind.apiVersion, kind: kind.kind, metadata });
    return (await this.#client.create(kind, object).catch(ignoreAlreadyExists)) !== undefined;
  }
}
