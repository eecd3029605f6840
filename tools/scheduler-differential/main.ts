// Gives generated cases to the real scheduler and to ours, and compares what they do. See README.md.
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { connect } from '../../src/client/connect.ts';
import { explainPod } from '../../src/cluster/components/explain.ts';
import { createCluster } from '../../src/index.ts';
import { equal } from '../../src/kube/json.ts';
import { integerFlag, runTool } from '../support/command.ts';
import { launchReference, withServer } from '../support/servers.ts';
import { type Case, generate } from './generate.ts';
import { type Outcome, play, prepare } from './play.ts';

const REQUIRED_AGREEMENT = 0.98;
const CACHE_LAG_MS = 150;

interface OurOutcome extends Outcome {
  /** The nodes that share our highest score. */
  readonly best: readonly string[];
}

function agrees(real: Outcome, { best, ...ours }: OurOutcome): boolean {
  if (real.node === undefined || ours.node === undefined) return equal(real, ours);
  return best.includes(real.node) && best.includes(ours.node);
}

function kindOf(real: Outcome, { best }: OurOutcome): string {
  if (real.node) return best.length === 1 ? 'placed on the one best node' : 'placed among equals';
  return real.nominated ? 'preempting' : 'refused';
}

async function compare(kubeconfig: string, cases: ReadonlyMap<number, Case>): Promise<number> {
  const real = { client: await connect({ kubeconfig }), catchUp: () => sleep(CACHE_LAG_MS) };
  const cluster = await createCluster({ bare: true, clock: 'virtual', controllers: 'disruption-controller' });
  const ours = { client: cluster.client, catchUp: () => cluster.settle() };
  const tally = new Map<string, { agreed: number; total: number }>();
  let agreed = 0;
  try {
    await Promise.all([prepare(real), prepare(ours)]);
    for (const [number, each] of cases) {
      const [expected, actual] = await Promise.all([
        play(real, each, (outcome) => outcome),
        play(ours, each, async (outcome, pod): Promise<OurOutcome> => {
          const { fitting } = await explainPod(cluster.client, pod, undefined);
          return {
            ...outcome,
            best: fitting.filter(({ total }) => total === fitting[0]?.total).map(({ node }) => node),
          };
        }),
      ]);
      const verdicts = actual.map((outcome, i) => {
        const wanted = expected[i] ?? {};
        const isSame = agrees(wanted, outcome);
        const counts = tally.get(kindOf(wanted, outcome)) ?? { agreed: 0, total: 0 };
        tally.set(kindOf(wanted, outcome), { agreed: counts.agreed + Number(isSame), total: counts.total + 1 });
        if (!isSame)
          console.log(
            `case ${number}, pod ${i}\n  real: ${JSON.stringify(wanted)}\n  ours: ${JSON.stringify(outcome)}`,
          );
        return isSame;
      });
      if (verdicts.every(Boolean)) agreed++;
    }
  } finally {
    real.client.close();
    await cluster.stop();
  }
  for (const [kind, counts] of tally) console.log(`${counts.agreed}/${counts.total} pods ${kind}`);
  console.log(`${agreed} of ${cases.size} cases agree (${((100 * agreed) / cases.size).toFixed(1)}%)`);
  return agreed >= REQUIRED_AGREEMENT * cases.size ? 0 : 1;
}

await runTool('scheduler-differential', () => {
  const { values: options } = parseArgs({
    options: {
      seed: { type: 'string', default: '1' },
      count: { type: 'string', default: '200' },
      show: { type: 'string' },
      reference: { type: 'string' },
    },
  });
  const count = integerFlag('count', options.count, 100_000);
  const shown = options.show === undefined ? undefined : integerFlag('show', options.show, count);
  const numbered = generate(integerFlag('seed', options.seed, 2 ** 32), count).map((each, i) => [i + 1, each] as const);
  const cases = new Map(numbered.filter(([number]) => number === (shown ?? number)));
  if (shown) console.log(JSON.stringify(cases.get(shown)));
  if (options.reference) return compare(options.reference, cases);
  return withServer(launchReference(['--unthrottled']), ({ kubeconfig }) => compare(kubeconfig, cases));
});
