import type { Awaitable } from '../../kube/awaitable.ts';
import type { ResourceTarget } from '../../kube/request.ts';
import type { KubeObject } from '../../kube/types.ts';
import type { Write } from '../../store/store.ts';
import type { RequestContext } from '../context.ts';
import type { Resource } from '../resource.ts';

export type Operation = 'CREATE' | 'UPDATE' | 'DELETE' | 'CONNECT';

/** Mutating admission runs a second time, and no more, if a webhook has changed the object. */
export interface Rounds {
  again: boolean;
  repeating: boolean;
}

export interface AdmissionRequest {
  readonly context: RequestContext;
  readonly operation: Operation;
  /** In the version of the request. */
  readonly resource: Resource;
  /** The name is that of the object, which a mutating plugin sees empty under `generateName`. */
  readonly target: ResourceTarget;
  /** In the version of the request. Absent on DELETE; the options on CONNECT; a `Scale` or a `Binding` where one was sent. */
  readonly object: KubeObject | undefined;
  readonly oldObject: KubeObject | undefined;
  readonly rounds: Rounds;
  /** Normalises and defaults an object that a webhook has patched. */
  decode(patched: unknown): KubeObject;
}

/** The ordered plugins, as the write path sees them. A refusal is a thrown `StatusError`. */
export interface Admission {
  /** The object as the plugins leave it. */
  mutate(request: AdmissionRequest): Awaitable<KubeObject | undefined>;
  validate(request: AdmissionRequest): Awaitable<void>;
  /** Further writes that must be committed with the object, such as to a quota that it uses. */
  charges(context: RequestContext, object: KubeObject, old: KubeObject | undefined): readonly Write<KubeObject>[];
}
