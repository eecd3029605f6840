import type { ObjectReader } from '../../auth/objects.ts';
import { type Awaitable, andThen } from '../../kube/awaitable.ts';
import { withField } from '../../kube/json.ts';
import type { ResourceTarget } from '../../kube/request.ts';
import type { KubeObject } from '../../kube/types.ts';
import type { Write } from '../../store/store.ts';
import type { RequestContext } from '../context.ts';
import type { Admission, AdmissionRequest, Operation } from './admission.ts';
import type { Hook, Plugin, Route } from './plugin.ts';

interface Hooks extends Route {
  readonly mutate: readonly Hook<KubeObject | void>[];
  readonly validate: readonly Hook<void>[];
  readonly charges: readonly Admission['charges'][];
}

const withObject = (request: AdmissionRequest, object: KubeObject | void): AdmissionRequest =>
  object ? withField(request, 'object', object) : request;

/** Runs hooks in order, each on what the last one left. It makes no promise unless a hook does. */
function runAll(hooks: readonly Hook<KubeObject | void>[], first: AdmissionRequest): Awaitable<AdmissionRequest> {
  let request = first;
  for (let at = 0; at < hooks.length; at++) {
    const result = hooks[at]?.run(request);
    if (result instanceof Promise) return runAfter(result, hooks.slice(at + 1), request);
    request = withObject(request, result);
  }
  return request;
}

async function runAfter(
  result: Promise<KubeObject | void>,
  hooks: readonly Hook<KubeObject | void>[],
  request: AdmissionRequest,
): Promise<AdmissionRequest> {
  return runAll(hooks, withObject(request, await result));
}

/** What a webhook has added, such as a container, must pass the plugins that ran before it. */
function repeated(hooks: Hooks['mutate'], first: AdmissionRequest): Awaitable<KubeObject | undefined> {
  if (!first.rounds.again) return first.object;
  first.rounds.repeating = true;
  return andThen(runAll(hooks, first), ({ object }) => object);
}

const NO_CHARGES: readonly Write<KubeObject>[] = [];

/** The plugins in their order. A request passes only the hooks that cover its route. */
export class Chain implements Admission {
  readonly #plugins: readonly Plugin[];
  readonly #objects: ObjectReader;
  /** By plural, so that finding a route builds no key. */
  readonly #routes = new Map<string, Hooks[]>();

  constructor(plugins: readonly Plugin[], objects: ObjectReader) {
    this.#plugins = plugins;
    this.#objects = objects;
    for (const { configuredBy } of plugins) {
      if (configuredBy)
        objects.subscribe(configuredBy, (object, previous) => (object && previous) || this.#routes.clear());
    }
  }

  mutate(request: AdmissionRequest): Awaitable<KubeObject | undefined> {
    const { mutate } = this.#hooksFor(request.operation, request.target);
    const first = runAll(mutate, request);
    return first instanceof Promise ? first.then((done) => repeated(mutate, done)) : repeated(mutate, first);
  }

  validate(request: AdmissionRequest): Awaitable<void> {
    const done = runAll(this.#hooksFor(request.operation, request.target).validate, request);
    return done instanceof Promise ? done.then(() => {}) : undefined;
  }

  charges(context: RequestContext, object: KubeObject, old: KubeObject | undefined): readonly Write<KubeObject>[] {
    const { call } = context;
    if (call.verb === 'delete' || call.verb === 'deletecollection') return NO_CHARGES;
    const { charges } = this.#hooksFor(old ? 'UPDATE' : 'CREATE', call);
    return charges.length === 0 ? NO_CHARGES : charges.flatMap((charge) => charge(context, object, old));
  }

  #hooksFor(operation: Operation, { group, plural, subresource, namespace }: ResourceTarget): Hooks {
    const namespaced = namespace !== '';
    const known = this.#routes.get(plural) ?? [];
    for (let at = 0; at < known.length; at++) {
      const each = known[at] as Hooks;
      const sameResource = each.group === group && each.namespaced === namespaced;
      if (each.operation === operation && each.subresource === subresource && sameResource) return each;
    }
    return this.#addRoute({ group, plural, subresource, operation, namespaced });
  }

  #addRoute(route: Route): Hooks {
    const plugins = this.#plugins.filter(({ configuredBy }) => !configuredBy || this.#objects.count(configuredBy) > 0);
    const hooks = {
      ...route,
      mutate: plugins.flatMap(({ mutate = [] }) => mutate.filter((hook) => hook.covers(route))),
      validate: plugins.flatMap(({ validate = [] }) => validate.filter((hook) => hook.covers(route))),
      charges: plugins.flatMap(({ charge }) => (charge?.covers(route) ? [charge.run] : [])),
    };
    this.#routes.set(route.plural, [...(this.#routes.get(route.plural) ?? []), hooks]);
    return hooks;
  }
}
