import fc from 'fast-check';
import { expect, test } from 'vitest';
import { image, selecting, Stage } from '../../../test/support/workloads.ts';
import type { Kind } from '../../kube/kind.ts';
import { isPodActive } from '../../kube/pods.ts';
import { Deployment, Pod, StatefulSet } from '../../kube/types.ts';

const WORKLOADS: [string, Kind<Deployment | StatefulSet>, object][] = [
  ['a rolling Deployment', Deployment, { minReadySeconds: 5 }],
  [
    'a Deployment that never surges',
    Deployment,
    { strategy: { rollingUpdate: { maxSurge: 0, maxUnavailable: '10%' } } },
  ],
  ['a recreated Deployment', Deployment, { strategy: { type: 'Recreate' } }],
  ['an ordered StatefulSet', StatefulSet, {}],
  ['a parallel StatefulSet', StatefulSet, { podManagementPolicy: 'Parallel', minReadySeconds: 5 }],
];

const steps = fc.array(fc.tuple(fc.constantFrom('scale', 'update', 'run', 'crash', 'delete'), fc.nat(5)), {
  minLength: 8,
  maxLength: 14,
});

test.for(WORKLOADS)(
  '%s reaches its spec after any series of changes, and then writes nothing',
  async ([, kind, spec]) => {
    const stage = await Stage.start();
    await stage.create(kind, 'web', { ...selecting('web'), ...spec });
    const active = async () => (await stage.list(Pod)).filter(isPodActive);
    const versions = async () =>
      [await stage.get(kind, 'web'), ...(await stage.list(Pod))].map(({ metadata }) => metadata.resourceVersion);

    for (const series of fc.sample(steps, { seed: 1, numRuns: 4 })) {
      for (const [step, amount] of series) {
        const victim = (await active())[amount];
        if (step === 'scale') await stage.patch(kind, 'web', { spec: { replicas: amount } });
        else if (step === 'update') await stage.patch(kind, 'web', { spec: { template: { spec: image(amount) } } });
        else if (step === 'run') await stage.run((await stage.pending()).slice(0, amount));
        else if (victim) await (step === 'crash' ? stage.exit(1, [victim]) : stage.delete(Pod, victim.metadata.name));
      }
      do {
        await stage.run();
        await stage.cluster.advance('5s');
      } while ((await stage.pending()).length > 0);

      const { spec: wanted, status } = await stage.get(kind, 'web');
      const images = (await active()).map((pod) => pod.spec.containers[0]?.image);
      expect(images).toEqual(
        Array.from({ length: wanted.replicas ?? 0 }, () => wanted.template.spec.containers[0]?.image),
      );
      expect(status.availableReplicas ?? 0).toBe(wanted.replicas);
      const before = await versions();
      await stage.cluster.advance('1h');
      expect(await versions()).toEqual(before);
    }
  },
);
