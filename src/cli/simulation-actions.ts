import { statSync } from 'node:fs';
import type { ComponentContext } from '../client/component.ts';
import type { KubeconfigChoice } from '../client/kubeconfig.ts';
import { visitCluster } from '../cluster/components/visit.ts';
import { UsageError } from '../kube/errors.ts';
import { timestamp } from '../kube/time.ts';
import { formatYaml } from '../schema/yaml.ts';
import { installDefinitions, startSimulationController } from '../trace/simulation/controller.ts';
import { readHooks } from '../trace/simulation/hooks.ts';
import { DEFINITIONS, type LifecycleParams, Simulation } from '../trace/simulation/kinds.ts';
import { type SimulationSettings, secondsOf } from '../trace/simulation/run.ts';
import { consoleLogger, say } from './logger.ts';
import { unlessStopped } from './signals.ts';

interface CreateFlags extends KubeconfigChoice, LifecycleParams {
  readonly tracePath: string;
  readonly duration?: string;
  readonly speed: number;
  readonly repetitions: number;
  readonly startPaused?: boolean;
  readonly virtualNsPrefix: string;
  readonly rescheduleInterruptedBarePods?: boolean;
  readonly hooks?: readonly string[];
}

/** SimKube's own definition requires these, though our controller has no driver pod. */
const DRIVER = { image: 'kubetwin', namespace: 'simkube', port: 8888 };

function inCluster(
  { kubeconfig, context }: KubeconfigChoice,
  work: (context: ComponentContext) => Promise<void>,
): Promise<void> {
  return visitCluster({ kubeconfig, context, component: 'kubetwin-simulation', logger: consoleLogger() }, work);
}

export async function control(
  flags: KubeconfigChoice & Omit<SimulationSettings, 'hookEnv'> & { allowHooks?: boolean },
  stopping: Promise<NodeJS.Signals>,
): Promise<void> {
  const { kubeconfig = process.env.KUBECONFIG, traceDir, nodeSelector, allowHooks } = flags;
  if (traceDir !== undefined && !statSync(traceDir, { throwIfNoEntry: false })?.isDirectory()) {
    throw new UsageError(`--trace-dir: ${traceDir} is not a folder`);
  }
  const hookEnv = allowHooks ? { ...process.env, KUBECONFIG: kubeconfig } : undefined;
  await inCluster(flags, async (context) => {
    // The connection has to outlast the controller, which cleans up as it stops.
    const ending = new AbortController();
    const starting = startSimulationController(
      { ...context, signal: ending.signal },
      { traceDir, nodeSelector, hookEnv },
    );
    const controller = await unlessStopped(starting, stopping);
    say('Running Simulations. Ctrl-C stops it.');
    await stopping;
    ending.abort();
    await controller.stopped();
  });
}

export async function create(name: string, flags: CreateFlags): Promise<void> {
  const { tracePath, virtualNsPrefix, duration, speed, repetitions, rescheduleInterruptedBarePods } = flags;
  const { imagePullDelay, imagePullJitter, podStartupDelay, podStartupJitter } = flags;
  secondsOf(duration, '--duration');
  const spec = {
    driver: { ...DRIVER, tracePath, virtualNsPrefix },
    lifecycleParams: { imagePullDelay, imagePullJitter, podStartupDelay, podStartupJitter },
    duration,
    speed,
    repetitions,
    rescheduleInterruptedBarePods,
    pausedTime: flags.startPaused ? timestamp(Date.now()) : undefined,
    hooks: flags.hooks && (await readHooks(flags.hooks)),
  };
  await inCluster(flags, async ({ client, clock }) => {
    await installDefinitions(client, clock);
    await client.create(Simulation, { metadata: { name }, spec });
    say(`Created the Simulation ${name}. It runs once "kubetwin simulation controller" does.`);
  });
}

export function setPaused(name: string, isPaused: boolean, flags: KubeconfigChoice): Promise<void> {
  return inCluster(flags, async ({ client, clock }) => {
    const { spec } = await client.get(Simulation, { name });
    if (Boolean(spec.pausedTime) === isPaused)
      throw new UsageError(`the Simulation ${name} is ${isPaused ? 'already' : 'not'} paused`);
    await client.patch(Simulation, { name }, 'merge', {
      spec: { pausedTime: isPaused ? timestamp(clock.now()) : null },
    });
    say(`${isPaused ? 'Paused' : 'Resumed'} the Simulation ${name}.`);
  });
}

export function remove(name: string, flags: KubeconfigChoice): Promise<void> {
  return inCluster(flags, async ({ client }) => {
    await client.delete(Simulation, { name });
    say(`Deleted the Simulation ${name}.`);
  });
}

export function printDefinitions(): void {
  process.stdout.write(DEFINITIONS.map((definition) => `---\n${formatYaml(definition)}`).join(''));
}
