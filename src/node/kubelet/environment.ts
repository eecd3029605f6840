// A container's variables and command line.
import type { Container, EnvVar, Service } from '../../kube/types.ts';
import type { Invocation } from '../provider.ts';
import { fieldValue, type PodFacts, resourceValue } from './downward-api.ts';
import type { Sources } from './sources.ts';

/** `$(NAME)` stays as it is where there is no such variable, and `$$` is a dollar sign. */
export function expand(text: string, env: ReadonlyMap<string, string>): string {
  return text.replace(/\$\$|\$\(([^)]*)\)/g, (whole, name?: string) =>
    name === undefined ? '$' : (env.get(name) ?? whole),
  );
}

const variableName = (name: string): string => name.toUpperCase().replaceAll('-', '_');

function* serviceVariables({ metadata, spec: { clusterIP: ip, ports = [] } }: Service): Generator<[string, string]> {
  if (!ip || ip === 'None') return;
  const prefix = variableName(metadata.name);
  yield [`${prefix}_SERVICE_HOST`, ip];
  for (const [position, { name, port, protocol = 'TCP' }] of ports.entries()) {
    const scheme = protocol.toLowerCase();
    const url = `${scheme}://${ip.includes(':') ? `[${ip}]` : ip}:${port}`;
    const link = `${prefix}_PORT_${port}_${protocol}`;
    if (position === 0) yield [`${prefix}_SERVICE_PORT`, String(port)];
    if (position === 0) yield [`${prefix}_PORT`, url];
    if (name) yield [`${prefix}_SERVICE_PORT_${variableName(name)}`, String(port)];
    yield [link, url];
    yield [`${link}_PROTO`, scheme];
    yield [`${link}_PORT`, String(port)];
    yield [`${link}_ADDR`, ip];
  }
}

/** Of two `services` with one name, the later counts. */
export function invocationOf(
  container: Container,
  facts: PodFacts,
  sources: Sources,
  services: readonly Service[],
): Invocation {
  const { pod } = facts;
  const env = new Map(services.flatMap((service) => [...serviceVariables(service)]));
  for (const { prefix = '', configMapRef, secretRef } of container.envFrom ?? []) {
    const data = configMapRef
      ? sources.data('ConfigMap', pod, configMapRef.name)
      : sources.data('Secret', pod, secretRef?.name);
    for (const [key, value] of data ?? []) env.set(prefix + key, value.toString());
  }
  const valueOf = ({ value = '', valueFrom }: EnvVar): string | undefined => {
    const { fieldRef, resourceFieldRef, configMapKeyRef: map, secretKeyRef: secret } = valueFrom ?? {};
    if (fieldRef) return fieldValue(facts, fieldRef.fieldPath);
    if (resourceFieldRef) return resourceValue(facts, resourceFieldRef, container.name);
    if (map) return sources.data('ConfigMap', pod, map.name)?.get(map.key)?.toString();
    if (secret) return sources.data('Secret', pod, secret.name)?.get(secret.key)?.toString();
    return expand(value, env);
  };
  for (const variable of container.env ?? []) {
    const value = valueOf(variable);
    if (value !== undefined) env.set(variable.name, value);
  }
  const expandAll = (words: readonly string[] | undefined): string[] | undefined =>
    words?.map((word) => expand(word, env));
  return { command: expandAll(container.command), args: expandAll(container.args), env };
}
