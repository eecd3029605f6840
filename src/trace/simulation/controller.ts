// Runs Simulations one at a time, oldest first. It is SimKube's controller and driver in one.
import type { Client } from '../../client/client.ts';
import { type ComponentContext, onStop } from '../../client/component.ts';
import { EventRecorder } from '../../client/events.ts';
import { WorkQueue } from '../../client/work-queue.ts';
import type { Clock } from '../../clock/clock.ts';
import { ignoreAlreadyExists, ignoreNotFound, UsageError } from '../../kube/errors.ts';
import { compareText } from '../../kube/json.ts';
import { seconds } from '../../kube/time.ts';
import { CustomResourceDefinition } from '../../kube/types.ts';
import { DEFINITIONS, Simulation, SimulationRoot } from './kinds.ts';
import { SimulationRun, type SimulationSettings } from './run.ts';

const ONLY_KEY = 'simulations';
const RETRY_DELAY = seconds(30);

/** Leaves SimKube's own definitions alone, if they are there. */
export async function installDefinitions(client: Client, clock: Clock): Promise<void> {
  const areServed = async (): Promise<boolean> =>
    (
      await Promise.all([Simulation, SimulationRoot].map(({ apiVersion, kind }) => client.kindFor(apiVersion, kind)))
    ).every(Boolean);
  if (await areServed()) return;
  for (const definition of DEFINITIONS)
    await client.create(CustomResourceDefinition, definition).catch(ignoreAlreadyExists);
  await clock.settle();
  for (let attempt = 0; !(await areServed()); attempt++) {
    if (attempt === 300) throw new UsageError('the cluster has not come to serve simkube.io/v1');
    await clock.sleep(100);
  }
}

const isOpen = ({ metadata, status }: Simulation): boolean =>
  !metadata.deletionTimestamp && status?.state !== 'Finished' && status?.state !== 'Failed';

const byAge = (a: Simulation, b: Simulation): number =>
  compareText(a.metadata.creationTimestamp ?? '', b.metadata.creationTimestamp ?? '');

/** Resolves once it is at work, with a way to wait, after the signal has aborted, until it has cleaned up. */
export async function startSimulationController(
  base: ComponentContext,
  settings: SimulationSettings,
): Promise<{ stopped(): Promise<void> }> {
  const { client, informers, clock, logger } = base;
  await installDefinitions(client, clock);
  const context = { ...base, events: new EventRecorder(base, { component: 'sk-ctrl' }) };
  const simulations = informers.of(Simulation);
  let current: SimulationRun | undefined;

  const begin = (simulation: Simulation): SimulationRun => {
    const run = new SimulationRun(simulation, context, settings);
    void run.done.then(async () => {
      // Still open, it has lost the server before it could report its end.
      const after = simulations.get(simulation.metadata);
      if (after?.metadata.uid === simulation.metadata.uid && isOpen(after)) await clock.sleep(RETRY_DELAY, base.signal);
      current = undefined;
      queue.add(ONLY_KEY);
    });
    return run;
  };

  const block = async (simulation: Simulation, running: string): Promise<void> => {
    const { metadata } = simulation;
    const status = { state: 'Blocked', observedGeneration: metadata.generation };
    await client.patch(Simulation, metadata, 'merge', { status }, { subresource: 'status' }).catch(ignoreNotFound);
    context.events.warning(simulation, 'Blocked', `Simulation ${running} is running, and only one may at a time`);
  };

  const queue = new WorkQueue({
    name: 'simulation',
    clock,
    logger,
    async process() {
      const open = simulations.list().filter(isOpen).sort(byAge);
      const run = (current ??= open[0] && begin(open[0]));
      if (run === undefined) return;
      const { uid, name } = run.simulation.metadata;
      const own = simulations.get({ name });
      if (own?.metadata.uid !== uid || own.metadata.deletionTimestamp) run.cancel();
      else await run.follow(own);
      for (const other of open)
        if (other.metadata.uid !== uid && other.status?.state !== 'Blocked') await block(other, name);
    },
  });
  onStop(
    base,
    simulations.onChange(() => queue.add(ONLY_KEY)),
  );
  onStop(base, () => queue.stop());
  await simulations.synced;
  queue.start();
  return { stopped: async () => current?.done };
}
