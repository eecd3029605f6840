// From KWOK's ResourceUsage and ClusterResourceUsage to what a simulated container reports.
import * as z from 'zod';
import { parseQuantity } from '../../kube/quantity.ts';
import type { Container, Node, Pod } from '../../kube/types.ts';
import type { Usage } from '../provider.ts';
import { type CelProgram, celOver } from './expressions.ts';
import type { Moment } from './stage.ts';

export interface UsageRule {
  /** One that names a pod counts over one that selects pods. */
  readonly namesPod: boolean;
  /** Undefined if the rule is not about this container. */
  usageOf(pod: Pod, container: Container, node: Node | undefined, moment: Moment): Partial<Usage> | undefined;
}

const names = z.array(z.string()).optional();

const fixedAmount = z.union([z.string(), z.number()]).transform((given, context): CelProgram => {
  const nanos = parseQuantity(String(given))?.nanos ?? -1n;
  if (nanos < 0n) context.addIssue(`"${given}" is not a quantity such as 500m or 64Mi`);
  return () => Number(nanos) / 1e9;
});

const amount = z
  .strictObject({ value: fixedAmount, expression: celOver('pod', 'node', 'container') })
  .partial()
  .transform(({ value, expression }) => value ?? expression);

const spec = z.strictObject({
  selector: z.strictObject({ matchNamespaces: names, matchNames: names }).optional(),
  usages: z.array(z.strictObject({ containers: names, usage: z.record(z.string(), amount).default({}) })).default([]),
});

const allows = (list: readonly string[] | undefined, name = ''): boolean => !list?.length || list.includes(name);

export const usageSchema: z.ZodType<UsageRule> = z
  .looseObject({
    kind: z.string(),
    metadata: z.looseObject({ name: z.string(), namespace: z.string().default('default') }),
    spec,
  })
  .transform(({ kind, metadata, spec: { selector, usages } }) => {
    const namesPod = kind === 'ResourceUsage';
    const own = { matchNamespaces: [metadata.namespace], matchNames: [metadata.name] };
    const { matchNamespaces, matchNames } = namesPod ? own : (selector ?? {});
    return {
      namesPod,
      usageOf(pod, container, node, moment) {
        const { namespace, name, labels = {}, annotations = {} } = pod.metadata;
        if (!allows(matchNamespaces, namespace) || !allows(matchNames, name)) return undefined;
        const entry =
          usages.find(({ containers }) => containers?.includes(container.name)) ??
          usages.find(({ containers }) => !containers?.length);
        // KWOK's expressions look into these two maps without asking whether they are there.
        const bindings = { pod: { ...pod, metadata: { ...pod.metadata, labels, annotations } }, node, container };
        const read = (resource: string): number | undefined => {
          const found = Number(entry?.usage[resource]?.(bindings, moment));
          return found >= 0 && found < Infinity ? found : undefined;
        };
        return entry && { cpuCores: read('cpu'), memoryBytes: read('memory') };
      },
    } satisfies UsageRule;
  });
