// What a site says, made fit for the API. Plugins leave fields out, fill them with null, and differ in spelling.
import { isObject } from '../../../kube/json.ts';
import { timestamp } from '../../../kube/time.ts';
import type { ContainerState, Pod } from '../../../kube/types.ts';
import { statusOf } from '../../../kube/pods.ts';
import type { ContainerReport } from '../../provider.ts';
import { offloaded } from './offloaded-pod.ts';
import { fieldOf } from './section.ts';

export interface JobStatus {
  readonly jobId: string | undefined;
  /** By container, as the site gave them. */
  readonly states: ReadonlyMap<string, unknown>;
}

const STATES = ['terminated', 'running', 'waiting'] as const;

export function jsonOf(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

export const listOf = (value: unknown): readonly unknown[] => (Array.isArray(value) ? value : []);

export const textOf = (value: unknown): string | undefined =>
  (typeof value === 'string' || typeof value === 'number') && value !== '' ? String(value) : undefined;

const kindOf = (state: unknown): (typeof STATES)[number] | undefined =>
  STATES.find((kind) => isObject(fieldOf(state, kind)));

/** Undefined if the site does not know the pod, which some plugins say with an entry that has nothing in it. */
export function jobStatusOf(entries: unknown, { metadata }: Pod): JobStatus | undefined {
  const entry = listOf(entries).find((each) => fieldOf(each, 'UID') === metadata.uid);
  const containers = [...listOf(fieldOf(entry, 'initContainers')), ...listOf(fieldOf(entry, 'containers'))];
  const states = new Map(
    containers
      .map((each) => [textOf(fieldOf(each, 'name')) ?? '', fieldOf(each, 'state')] as const)
      .filter(([, state]) => kindOf(state) !== undefined),
  );
  const jobId = textOf(fieldOf(entry, 'JID'));
  return jobId === undefined && states.size === 0 ? undefined : { jobId, states };
}

/** Go's zero time means that none is known. */
function timeOf(value: unknown): string | undefined {
  const time = Date.parse(textOf(value) ?? '');
  return time > 0 && time < Date.UTC(9999, 0) ? timestamp(time) : undefined;
}

function stateOf(given: unknown, earlier: ContainerState | undefined, now: string): ContainerState | undefined {
  const kind = kindOf(given);
  if (kind === undefined) return undefined;
  const detail = (name: string): unknown => fieldOf(fieldOf(given, kind), name);
  const [reason, message] = [textOf(detail('reason')), textOf(detail('message'))];
  if (kind === 'waiting') return { waiting: { reason: reason ?? 'ContainerCreating', ...(message && { message }) } };
  // Some plugins give the present time as the start, in every answer.
  const startedAt = earlier?.running?.startedAt ?? timeOf(detail('startedAt')) ?? now;
  if (kind === 'running') return { running: { startedAt } };
  const code = Number(detail('exitCode') ?? 0);
  const exitCode = code === (code | 0) ? code : 1;
  const finishedAt = timeOf(detail('finishedAt')) ?? now;
  const outcome = { exitCode, reason: reason ?? (exitCode === 0 ? 'Completed' : 'Error') };
  return { terminated: { ...outcome, ...(message && { message }), startedAt, finishedAt } };
}

/** Fills in what the site cannot tell: containers that were not sent, and init containers that it does not list. */
export function reportsOf(pod: Pod, { states }: JobStatus, now: string): ContainerReport[] {
  const { containers: sent } = offloaded(pod).spec;
  const kinds = (sent ?? []).map(({ name }) => kindOf(states.get(name)));
  const hasBegun = kinds.some((kind) => kind === 'running' || kind === 'terminated');
  const isOver = kinds.every((kind) => kind === 'terminated');
  const report = (name: string, assumed: unknown): ContainerReport[] => {
    const state = stateOf(states.get(name) ?? (hasBegun ? assumed : undefined), statusOf(pod, name)?.state, now);
    return state ? [{ name, state }] : [];
  };
  const notSent = isOver ? { terminated: { reason: 'NotOffloaded' } } : { running: {} };
  return [
    ...(pod.spec.initContainers ?? []).flatMap(({ name }) => report(name, { terminated: {} })),
    ...(pod.spec.containers ?? []).flatMap(({ name }) =>
      report(name, sent?.some((each) => each.name === name) ? undefined : notSent),
    ),
  ];
}
