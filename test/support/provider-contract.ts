// What every provider must do behind the kubelet.
import { text } from 'node:stream/consumers';
import { describe, expect, type TestContext, test } from 'vitest';
import type { ComponentContext } from '../../src/client/component.ts';
import { startCluster } from '../../src/cluster/start.ts';
import type { Draft } from '../../src/kube/kind.ts';
import { isPodReady } from '../../src/kube/pods.ts';
import { ConfigMap, type Container, Pod, type PodSpec } from '../../src/kube/types.ts';
import { nodeOf } from '../../src/node/groups.ts';
import type { Provider } from '../../src/node/provider.ts';

/** A container prints `output` and a newline. Then it exits with the code, or runs until it is stopped. */
export interface Script {
  readonly name: string;
  readonly output: string;
  readonly exitCode?: number;
}

export interface ProviderUnderTest {
  create(component: ComponentContext, context: TestContext): Provider | Promise<Provider>;
  containerFor(script: Script): Draft<Container>;
  annotationsFor?(script: Script): Record<string, string>;
  /** False for a provider that takes whole pods. */
  readonly restarts: boolean;
}

const NAME = { namespace: 'default', name: 'subject' };

export function providerContract(title: string, subject: ProviderUnderTest): void {
  async function setUp(context: TestContext) {
    const { client, fleet, components, lifetime } = await startCluster({ nodes: 0 });
    context.onTestFinished(() => lifetime.end());
    const node = nodeOf({ name: 'contract' }, { index: 1, zone: 'a', address: '10.0.0.9', kubeletPort: 10_250 });
    await fleet!.kubelet.add(node, await subject.create(components.contextFor('kubelet'), context));
    const get = () => client.get(Pod, NAME);
    return {
      client,
      get,
      logs: (container?: string, previous = false) =>
        text(fleet!.kubelet.accessTo('contract-1')!.logs(NAME, container, { previous, signal: context.signal })),
      reaches: (phase: string) => context.expect.poll(async () => (await get()).status.phase).toBe(phase),
      create: (main: Script[], init: Script[] = [], spec: Draft<PodSpec> = {}) =>
        client.create(Pod, {
          metadata: {
            ...NAME,
            annotations: Object.assign({}, ...[...init, ...main].map((each) => subject.annotationsFor?.(each))),
          },
          spec: {
            restartPolicy: 'Never',
            terminationGracePeriodSeconds: 1,
            initContainers: init.map((each) => subject.containerFor(each)),
            containers: main.map((each) => subject.containerFor(each)),
            ...spec,
          },
        }),
    };
  }

  describe(`the ${title} provider keeps the contract`, () => {
    test('a pod runs, is ready, shows its logs, and goes when it is deleted', async (context) => {
      const { client, create, get, logs } = await setUp(context);
      await create([{ name: 'app', output: 'serving' }]);
      await context.expect.poll(async () => isPodReady(await get())).toBe(true);
      const { status } = await get();
      expect(status).toMatchObject({ phase: 'Running', podIP: expect.any(String), hostIP: '10.0.0.9' });
      expect(status.containerStatuses).toMatchObject([{ name: 'app', ready: true, restartCount: 0 }]);
      await context.expect.poll(() => logs()).toBe('serving\n');

      await client.delete(Pod, NAME);
      await context.expect.poll(() => client.find(Pod, NAME)).toBeUndefined();
    });

    test.for([
      [0, 'Succeeded'],
      [7, 'Failed'],
    ] as const)('exit code %i makes the pod %s', async ([exitCode, phase], context) => {
      const { create, get, logs, reaches } = await setUp(context);
      await create([{ name: 'app', output: 'done', exitCode }], [{ name: 'set-up', output: 'first', exitCode: 0 }]);
      await reaches(phase);
      const { status } = await get();
      expect(status.initContainerStatuses).toMatchObject([{ state: { terminated: { exitCode: 0 } } }]);
      expect(status.containerStatuses).toMatchObject([{ ready: false, state: { terminated: { exitCode } } }]);
      expect([await logs('set-up'), await logs('app')]).toEqual(['first\n', 'done\n']);
    });

    test('after a failed init container, the others never start and have no logs', async (context) => {
      const { create, get, logs, reaches } = await setUp(context);
      await create([{ name: 'app', output: 'never' }], [{ name: 'set-up', output: 'broken', exitCode: 3 }]);
      await reaches('Failed');
      expect((await get()).status.initContainerStatuses).toMatchObject([{ state: { terminated: { exitCode: 3 } } }]);
      expect(await logs('app')).toBe('');
    });

    test('a pod waits for the ConfigMap that it mounts', async (context) => {
      const { client, create, get, reaches } = await setUp(context);
      await create([{ name: 'app', output: 'serving' }], [], {
        volumes: [{ name: 'settings', configMap: { name: 'late' } }],
      });
      await context.expect.poll(async () => (await get()).status.containerStatuses?.[0]?.state.waiting).toBeDefined();
      await client.create(ConfigMap, { metadata: { name: 'late' } });
      await reaches('Running');
    });

    test('a pod is stopped at its deadline', async (context) => {
      const { create, get, reaches } = await setUp(context);
      await create([{ name: 'app', output: 'serving' }], [], { activeDeadlineSeconds: 1 });
      await reaches('Failed');
      expect((await get()).status.reason).toBe('DeadlineExceeded');
    });

    if (!subject.restarts) return;
    test('a container that crashes is restarted, and then backs off', async (context) => {
      const { create, get, logs } = await setUp(context);
      await create([{ name: 'app', output: 'crash', exitCode: 2 }], [], { restartPolicy: 'Always' });
      await context.expect
        .poll(async () => (await get()).status.containerStatuses)
        .toMatchObject([
          { state: { waiting: { reason: 'CrashLoopBackOff' } }, lastState: { terminated: { exitCode: 2 } } },
        ]);
      expect(await logs('app', true)).toBe('crash\n');
    });
  });
}
