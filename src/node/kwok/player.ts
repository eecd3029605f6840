// Carries out the actions of a Stage.
import type { Client } from '../../client/client.ts';
import type { ComponentContext } from '../../client/component.ts';
import { EventRecorder } from '../../client/events.ts';
import { badRequest, ignoreNotFound, isAlreadyExists } from '../../kube/errors.ts';
import { equal, valueAt } from '../../kube/json.ts';
import type { Kind } from '../../kube/kind.ts';
import type { PatchType } from '../../kube/request.ts';
import { type KubeObject, Node, Pod } from '../../kube/types.ts';
import type { Action } from './stage.ts';

export const FIELD_MANAGER = 'kwok';

type Write = Extract<Action, { data: object }>;

export const isKind = (a: Pick<Kind, 'apiVersion' | 'kind'>, b: typeof a): boolean =>
  a.apiVersion === b.apiVersion && a.kind === b.kind;

export class Player {
  readonly events: EventRecorder;
  readonly #client: Client;

  constructor(context: ComponentContext) {
    this.#client = context.client.as(FIELD_MANAGER);
    this.events = new EventRecorder({ ...context, client: this.#client }, { component: 'kwok_controller' });
  }

  async play(action: Action, kind: Kind<KubeObject>, subject: KubeObject): Promise<void> {
    const { metadata } = subject;
    switch (action.kind) {
      case 'event':
        return this.events[action.type === 'Warning' ? 'warning' : 'normal'](subject, action.reason, action.message);
      case 'apply':
        return this.#apply(action, subject);
      case 'patch': {
        const usual = isKind(kind, Pod) || isKind(kind, Node) ? 'strategic' : 'merge';
        return this.#patch(kind, subject, action.type ?? usual, action).catch(ignoreNotFound);
      }
      case 'delete': {
        const options = { preconditions: { uid: metadata.uid }, ...(isKind(kind, Pod) && { gracePeriodSeconds: 0 }) };
        return this.#client.delete(kind, metadata, options).catch(ignoreNotFound);
      }
      case 'finalizers': {
        const change = (object: KubeObject): KubeObject => {
          const { finalizers: old = [] } = object.metadata;
          const finalizers = action.change(old);
          return equal(finalizers, old) ? object : { ...object, metadata: { ...object.metadata, finalizers } };
        };
        await this.#client.modify(kind, metadata, change).catch(ignoreNotFound);
      }
    }
  }

  async #patch(kind: Kind<KubeObject>, target: KubeObject, type: PatchType, write: Write): Promise<void> {
    const { data, subresource } = write;
    if (type === 'apply') await this.#client.apply(kind, target, { subresource, force: true });
    else await this.#client.patch(kind, target.metadata, type, data, { subresource });
  }

  async #apply(write: Write, source: KubeObject): Promise<void> {
    const text = (...path: string[]): string => {
      const value = valueAt(write.data, path);
      if (typeof value !== 'string') throw badRequest(`the object to apply has no ${path.join('.')}`);
      return value;
    };
    const [apiVersion, kindName, name] = [text('apiVersion'), text('kind'), text('metadata', 'name')];
    const kind = await this.#client.kindFor(apiVersion, kindName);
    if (kind === undefined) throw badRequest(`the kind ${kindName} of ${apiVersion} is not served`);
    const given = write.data as KubeObject;
    const namespace = kind.namespaced ? (given.metadata.namespace ?? source.metadata.namespace) : undefined;
    const object = { ...given, metadata: { ...given.metadata, name, ...(namespace && { namespace }) } };
    const { type = 'apply', subresource } = write;
    if (type !== 'apply' && !subresource) {
      try {
        await this.#client.create(kind, object);
        return;
      } catch (error) {
        if (!isAlreadyExists(error)) throw error;
      }
    }
    await this.#patch(kind, object, type, write).catch((error: unknown) => {
      // An object that is gone has no subresource left to write.
      if (!subresource) throw error;
      ignoreNotFound(error);
    });
  }
}
