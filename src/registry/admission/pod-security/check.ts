// What the checks of the Pod Security Standards share.
import { quote } from '../../../kube/json.ts';
import { allContainers } from '../../../kube/pods.ts';
import type { EphemeralContainer, PodSecurityContext, PodSpec, SecurityContext } from '../../../kube/types.ts';

/** A pod, or a template for one. */
export interface Subject {
  readonly metadata: { readonly annotations?: Readonly<Record<string, string>> };
  readonly spec: PodSpec;
}

export type Violation = readonly [reason: string, detail: string];

/** `minor` is that of the standard's version. */
export type Check = (subject: Subject, minor: number) => Violation | undefined;

export const plural = (noun: string, items: readonly unknown[]): string => (items.length === 1 ? noun : `${noun}s`);
export const uses = (subjects: readonly unknown[]): string => (subjects.length === 1 ? 'uses' : 'use');
export const distinct = (values: readonly string[]): string[] => [...new Set(values)].sort();
export const quoted = (values: readonly string[]): string => values.map(quote).join(', ');

/** `container "a"` or `containers "a", "b"`. */
export const naming = (noun: string, names: readonly string[]): string => `${plural(noun, names)} ${quoted(names)}`;

export function containersWhere(spec: PodSpec, isBad: (container: EphemeralContainer) => unknown): string[] {
  return allContainers(spec)
    .filter(isBad)
    .map(({ name }) => name);
}

export interface Offence {
  /** Who set the values, as a message names them. Empty if nobody did. */
  readonly setters: readonly string[];
  readonly containers: readonly string[];
  readonly values: readonly string[];
}

/** The forbidden values that the containers hold. */
export function containerOffence(
  spec: PodSpec,
  badValues: (container: EphemeralContainer) => readonly string[],
): Offence {
  const containers = containersWhere(spec, (container) => badValues(container).length > 0);
  const setters = containers.length > 0 ? [naming('container', containers)] : [];
  return { setters, containers, values: distinct(allContainers(spec).flatMap(badValues)) };
}

/** The same for a setting that the pod's security context has as well. */
export function contextOffence(
  spec: PodSpec,
  badValues: (context: SecurityContext | PodSecurityContext) => readonly string[],
): Offence {
  const below = containerOffence(spec, ({ securityContext = {} }) => badValues(securityContext));
  const own = badValues(spec.securityContext ?? {});
  if (own.length === 0) return below;
  return { ...below, setters: ['pod', ...below.setters], values: distinct([...own, ...below.values]) };
}

export function violation({ setters }: Pick<Offence, 'setters'>, reason: string, rule: string): Violation | undefined {
  return setters.length > 0 ? [reason, `${setters.join(' and ')} ${rule}`] : undefined;
}

/** For a setting that is wrong whatever its value. */
export const flagged = (isBad: unknown): string[] => (isBad ? [''] : []);
