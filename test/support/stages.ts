// KWOK's Stages, written briefly.
import type { Cluster } from '../../src/index.ts';
import { Pod } from '../../src/index.ts';

export const aStage = (name: string, kind: string, spec: object, apiGroup = 'v1') => ({
  apiVersion: 'kwok.x-k8s.io/v1alpha1',
  kind: 'Stage',
  metadata: { name },
  spec: { resourceRef: { apiGroup, kind }, ...spec },
});

/** A selector by which each jq program must give its value. */
export const where = (values: Record<string, string>) => ({
  matchExpressions: Object.entries(values).map(([key, value]) => ({ key, operator: 'In', values: [value] })),
});

export const KWOK_NODE = { metadata: { name: 'fake', annotations: { 'kwok.x-k8s.io/node': 'fake' } } };

/** The phase of the first pod after each step of time. */
export async function phasesAfter(cluster: Cluster, ...steps: string[]): Promise<(string | undefined)[]> {
  const phases = [];
  for (const step of steps) {
    await cluster.advance(step);
    phases.push((await cluster.client.list(Pod)).items[0]?.status.phase);
  }
  return phases;
}
