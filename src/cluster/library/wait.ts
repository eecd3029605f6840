// Waiting for an object, and saying why it did not get there.
import type { Client } from '../../client/client.ts';
import { findCondition } from '../../kube/conditions.ts';
import { UsageError } from '../../kube/errors.ts';
import { isObject, valueAt } from '../../kube/json.ts';
import { type Kind, keyOf, type ObjectRef } from '../../kube/kind.ts';
import { isPodReady } from '../../kube/pods.ts';
import type { Watch } from '../../kube/request.ts';
import { formatSelector, type SelectorFields, selectorOf } from '../../kube/selectors.ts';
import { formatDuration } from '../../kube/time.ts';
import { type Condition, type ContainerStatus, Event, type KubeObject, Pod } from '../../kube/types.ts';

/** The type of a condition that must be `True`, such as `Ready`; `delete`, as for `kubectl wait`; or any test. */
export type Goal<T> = string | ((object: T) => unknown);

export interface Wait<T> {
  readonly kind: Kind<T>;
  readonly ref: ObjectRef;
  /** Without one, the object only has to exist. */
  readonly goal: Goal<T> | undefined;
  /** Milliseconds on the wall clock, since the code under test runs on that. */
  readonly timeout: number;
  /** Aborts when the cluster stops. */
  readonly signal: AbortSignal;
  readonly virtual: boolean;
}

const SHOWN_EVENTS = 8;
const SHOWN_PODS = 3;

function conditionsOf(object: unknown): readonly Partial<Condition>[] {
  const conditions = valueAt(object, ['status', 'conditions']);
  return Array.isArray(conditions) ? conditions.filter(isObject) : [];
}

/** A condition that was worked out for an earlier spec does not count. */
function hasCondition(object: KubeObject, type: string): boolean {
  const { generation = 0 } = object.metadata;
  const found = conditionsOf(object).find((each) => each.type?.toLowerCase() === type.toLowerCase());
  const observed = found?.observedGeneration ?? valueAt(object, ['status', 'observedGeneration']) ?? generation;
  return found?.status === 'True' && Number(observed) >= generation;
}

function isMet<T>(goal: Goal<T> | undefined, object: T | undefined): boolean {
  if (object === undefined || goal === 'delete') return object === undefined && goal === 'delete';
  return typeof goal === 'string'
    ? hasCondition(object as KubeObject, goal)
    : goal === undefined || Boolean(goal(object));
}

const sentence = (...parts: (string | undefined)[]): string => parts.filter(Boolean).join(': ');

function troubleOfContainer({ name, state: { waiting, terminated } }: ContainerStatus): string | undefined {
  if (waiting) return waiting.reason === 'PodInitializing' ? undefined : sentence(waiting.reason, waiting.message);
  return terminated?.exitCode ? sentence(terminated.reason, `${name} exited with ${terminated.exitCode}`) : undefined;
}

function troubleOf({ metadata, status }: Pod): string {
  const unmet = (type: string): string | undefined => {
    const found = findCondition(status.conditions, type);
    return found && found.status !== 'True' ? sentence(found.reason, found.message) : undefined;
  };
  const containers = [...(status.initContainerStatuses ?? []), ...(status.containerStatuses ?? [])];
  const causes = [
    sentence(status.reason, status.message),
    unmet('PodScheduled'),
    ...containers.map(troubleOfContainer),
    unmet('Initialized'),
    unmet('Ready'),
  ];
  return sentence(`${metadata.name} is ${status.phase}`, causes.find(Boolean));
}

async function unreadyPods(client: Client, object: KubeObject): Promise<readonly Pod[]> {
  const selector = valueAt(object, ['spec', 'selector']);
  const isSelector = isObject(selector) && ('matchLabels' in selector || 'matchExpressions' in selector);
  if (!isSelector) return object.kind === Pod.kind ? [object as Pod] : [];
  const labelSelector = formatSelector(selectorOf(selector as SelectorFields));
  const { items } = await client.list(Pod, { namespace: object.metadata.namespace, labelSelector });
  return items.filter((pod) => !isPodReady(pod));
}

async function diagnosis(client: Client, object: KubeObject | undefined): Promise<string[]> {
  if (object === undefined) return ['It does not exist.'];
  const { uid, deletionTimestamp, finalizers } = object.metadata;
  const { items: events } = await client.list(Event, { fieldSelector: `involvedObject.uid=${uid}` });
  const sections = {
    'Being deleted, and held by': deletionTimestamp ? (finalizers ?? []) : [],
    Conditions: conditionsOf(object).map(({ type, status, reason, message }) =>
      sentence(`${type}=${status}`, reason, message),
    ),
    Events: events.slice(-SHOWN_EVENTS).map(({ type, reason, message }) => sentence(`${type} ${reason}`, message)),
    Pods: (await unreadyPods(client, object).catch(() => [])).slice(0, SHOWN_PODS).map(troubleOf),
  };
  const lines = Object.entries(sections).flatMap(([title, each]) =>
    each.length > 0 ? [`${title}:`, ...each.map((line) => `  ${line}`)] : [],
  );
  return lines.length > 0
    ? lines
    : [`It has no conditions or Events. Its status: ${JSON.stringify(valueAt(object, ['status']))}`];
}

/** Looks at every version of the object, so that a state which does not last is still seen. */
export async function waitFor<T>(
  client: Client,
  { kind, ref, goal, timeout, signal, virtual }: Wait<T>,
): Promise<T | undefined> {
  const scope = { namespace: ref.namespace ?? 'default', fieldSelector: `metadata.name=${ref.name}` };
  const title = `${kind.kind} ${keyOf({ name: ref.name, namespace: kind.namespaced ? scope.namespace : undefined })}`;
  const { items, metadata } = await client.list(kind, scope);
  let [latest] = items;
  if (isMet(goal, latest)) return latest;

  let timer: NodeJS.Timeout | undefined;
  let watching: Promise<Watch | void> | undefined;
  const done = new AbortController();
  const met = await new Promise<boolean>((resolve, reject) => {
    const stopped = (): void => reject(new UsageError(`the cluster stopped during the wait for ${title}`));
    if (signal.aborted) return stopped();
    signal.addEventListener('abort', stopped, { signal: done.signal });
    timer = setTimeout(() => resolve(false), Math.min(timeout, 2 ** 31 - 1));
    const see = (object: T | undefined): void => {
      if (done.signal.aborted) return;
      latest = object;
      if (!isMet(goal, object)) return;
      done.abort();
      resolve(true);
    };
    const hear = (object: T | undefined): void => void Promise.resolve(object).then(see).catch(reject);
    const watchFrom = async (resourceVersion: string | undefined): Promise<Watch> =>
      client.watch(
        kind,
        { ...scope, resourceVersion },
        {
          event: ({ type, object }) => hear(type === 'DELETED' ? undefined : object),
          // A change to a CustomResourceDefinition ends the watches of its kind.
          end: () => void (watching = resume().catch(reject)),
        },
      );
    const resume = async (): Promise<Watch | undefined> => {
      const list = await client.list(kind, scope);
      see(list.items[0]);
      return done.signal.aborted ? undefined : watchFrom(list.metadata.resourceVersion);
    };
    watching = watchFrom(metadata.resourceVersion).catch(reject);
  }).finally(async () => {
    done.abort();
    clearTimeout(timer);
    (await watching)?.stop();
  });
  if (met) return latest;

  const wish =
    typeof goal === 'function'
      ? `to pass ${String(goal)}`
      : `to ${goal === undefined ? 'exist' : `be ${goal === 'delete' ? 'deleted' : goal}`}`;
  const hint = virtual ? ['The clock is virtual: what takes time happens only in `advance`.'] : [];
  const why = await diagnosis(client, latest as KubeObject | undefined);
  throw new Error([`Waited ${formatDuration(timeout)} for ${title} ${wish}.`, ...why, ...hint].join('\n'));
}
