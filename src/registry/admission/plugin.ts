// What an admission plugin is made of.
import type { Awaitable } from '../../kube/awaitable.ts';
import { forbidden, type FailureDetails, type StatusError } from '../../kube/errors.ts';
import type { Kind } from '../../kube/kind.ts';
import type { ResourceTarget } from '../../kube/request.ts';
import type { KubeObject } from '../../kube/types.ts';
import type { Admission, AdmissionRequest, Operation } from './admission.ts';

/** All that decides which hooks a request passes. */
export interface Route extends Pick<ResourceTarget, 'group' | 'plural' | 'subresource'> {
  readonly operation: Operation;
  readonly namespaced: boolean;
}

export interface Hook<Result> {
  /** Asked once for each route, so it must not depend on what is stored. */
  covers(route: Route): boolean;
  /** Refuses by throwing. */
  run(request: AdmissionRequest): Awaitable<Result>;
}

export interface Plugin {
  /** As `--enable-admission-plugins` spells it. */
  readonly name: string;
  /** Off unless the cluster's settings name it. */
  readonly optional?: boolean;
  /** It has nothing to do, and is left out, for as long as no object of this kind is stored. */
  readonly configuredBy?: Kind;
  /** Each gives the changed object, or nothing to leave it as it is. */
  readonly mutate?: readonly Hook<KubeObject | void>[];
  readonly validate?: readonly Hook<void>[];
  readonly charge?: { readonly covers: Routes; readonly run: Admission['charges'] };
}

type Routes = (route: Route) => boolean;

function routesOf({ group, plural }: Kind, operation: Operation, subresource: string): Routes {
  return (route) =>
    route.operation === operation &&
    route.plural === plural &&
    route.group === group &&
    route.subresource === subresource;
}

export function onCreate<T, Result>(
  kind: Kind<T>,
  run: (object: T, request: AdmissionRequest) => Awaitable<Result>,
): Hook<Result> {
  return { covers: routesOf(kind, 'CREATE', ''), run: (request) => run(request.object as T, request) };
}

export function onUpdate<T, Result>(
  kind: Kind<T>,
  run: (object: T, request: AdmissionRequest, old: T) => Awaitable<Result>,
  subresource = '',
): Hook<Result> {
  return {
    covers: routesOf(kind, 'UPDATE', subresource),
    run: (request) => run(request.object as T, request, request.oldObject as T),
  };
}

export function onDelete<T, Result>(
  kind: Kind<T>,
  run: (old: T, request: AdmissionRequest) => Awaitable<Result>,
): Hook<Result> {
  return { covers: routesOf(kind, 'DELETE', ''), run: (request) => run(request.oldObject as T, request) };
}

/** The 403 with which a plugin turns a request down. */
export function refusal(
  { target, object }: AdmissionRequest,
  cause: string,
  causes?: FailureDetails['causes'],
): StatusError {
  return forbidden(target, target.name || object?.metadata?.generateName || 'Unknown', cause, causes);
}

/** Whether the request's user may also do something else. */
export function mayUser(
  { context: { services, user } }: AdmissionRequest,
  verb: string,
  { group = '', version = '', plural = '', subresource = '', namespace = '', name = '' }: Partial<ResourceTarget>,
): boolean {
  return services.authorizer.decide({ user, verb, group, version, plural, subresource, namespace, name }).allowed;
}
