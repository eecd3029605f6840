import type { Command } from 'commander';
import { connect } from '../../client/connect.ts';
import { keyOf, refOf } from '../../kube/kind.ts';
import { Pod } from '../../kube/types.ts';
import type { Explanation } from '../../scheduler/explain.ts';
import { formatTable } from '../table.ts';

interface ExplainFlags {
  readonly kubeconfig?: string;
  readonly context?: string;
  readonly namespace?: string;
  readonly schedulerConfig?: string;
  readonly json?: boolean;
}

function headline({ metadata, spec }: Pod, { fitting, refused, heldBackBy }: Explanation): string {
  const waits = heldBackBy ? `is held back by ${heldBackBy}` : `waits for ${spec.schedulerName}`;
  const state = spec.nodeName ? `is on ${spec.nodeName}` : waits;
  return `${keyOf(metadata)} ${state}. It fits on ${fitting.length} of ${fitting.length + refused.length} nodes.`;
}

function format(pod: Pod, explanation: Explanation): string {
  const { fitting, refused } = explanation;
  const scored = [
    ['NODE', 'SCORE', ...Object.keys(fitting[0]?.scores ?? {})],
    ...fitting.map(({ node, total, scores }) => [node, ...[total, ...Object.values(scores)].map(String)]),
  ];
  const reasons = [
    ['NODE', 'REFUSED BY', 'REASON'],
    ...refused.map((each) => [each.node, each.plugin, each.reasons.join(', ')]),
  ];
  return [headline(pod, explanation), ...[scored, reasons].filter((rows) => rows.length > 1).map(formatTable)].join(
    '\n\n',
  );
}

async function explain(
  name: string,
  { kubeconfig, context, namespace, schedulerConfig, json }: ExplainFlags,
): Promise<void> {
  const [{ explainPod }, { selectContext }] = await Promise.all([
    import('../../cluster/components/explain.ts'),
    import('../../client/kubeconfig.ts'),
  ]);
  const client = await connect({ kubeconfig, context });
  try {
    const home = namespace ?? (await selectContext({ kubeconfig, context })).namespace;
    const pod = await client.get(Pod, { namespace: home, ...refOf(name.replace(/^pods?\//, '')) });
    const explanation = await explainPod(client, pod, schedulerConfig);
    console.log(json ? JSON.stringify(explanation, undefined, 2) : format(pod, explanation));
  } finally {
    client.close();
  }
}

export function addExplain(program: Command): void {
  program
    .command('explain')
    .description('show, for each node of any cluster, which filter refuses a pod or how the node scores')
    .argument('<pod>', 'its name, or namespace/name')
    .option('--kubeconfig <file>', 'the cluster (default: as kubectl finds it)')
    .option('--context <name>', "the kubeconfig's context (default: the current one)")
    .option('-n, --namespace <name>', "the pod's namespace (default: the context's)")
    .option('--scheduler-config <file>', 'the KubeSchedulerConfiguration to judge by')
    .option('--json', 'print JSON')
    .action(explain);
}
