import type { Command } from 'commander';
import { collect, collectPairs, positiveNumber, wholeNumber } from '../flags.ts';
import { stopRequested } from '../signals.ts';

type Actions = typeof import('../simulation-actions.ts');

const load = (): Promise<Actions> => import('../simulation-actions.ts');

export function addSimulation(program: Command): void {
  const simulation = program
    .command('simulation')
    .description("run traces in a cluster through SimKube's Simulation resource");
  const subcommand = (usage: string, description: string): Command =>
    simulation
      .command(usage)
      .description(description)
      .option('--kubeconfig <file>', 'the cluster (default: as kubectl finds it)')
      .option('--context <name>', "the kubeconfig's context");

  subcommand('controller', "install the resources, and run the cluster's Simulations")
    .option('--trace-dir <folder>', 'let Simulations read the traces in this folder')
    .option('--allow-hooks', 'let Simulations run programs on this machine')
    .option('--node-selector <label=value>', 'the virtual nodes, if an autoscaler has yet to add them', collectPairs)
    .action(async (flags) => {
      const stopping = stopRequested();
      await (await load()).control(flags, stopping);
    });
  subcommand('create <name>', 'create a Simulation')
    .alias('run')
    .option('-f, --trace-path <path>', "the trace, in the controller's folder", 'file:///data/trace')
    .option('-D, --duration <time>', 'cut or pad the trace to this length')
    .option('-s, --speed <factor>', 'play it this many times faster', positiveNumber, 1)
    .option('-N, --repetitions <count>', 'how often to play it', wholeNumber, 1)
    .option('--start-paused', 'wait for `simulation resume`')
    .option('--virtual-ns-prefix <prefix>', "what goes before the trace's namespaces", 'virtual')
    .option('--reschedule-interrupted-bare-pods', 'run a pod without an owner again if it is deleted early')
    .option('--hooks <file>', 'a file of hooks; may be repeated', collect)
    .option('--image-pull-delay <ms>', 'how long pods take to start', wholeNumber)
    .option('--image-pull-jitter <ms>', 'the most that chance adds to that', wholeNumber)
    .option('--pod-startup-delay <ms>', 'how long they then take to be ready', wholeNumber)
    .option('--pod-startup-jitter <ms>', 'the most that chance adds to that', wholeNumber)
    .action(async (name, flags) => (await load()).create(name, flags));
  subcommand('pause <name>', "hold back a Simulation's further events").action(async (name, flags) =>
    (await load()).setPaused(name, true, flags),
  );
  subcommand('resume <name>', 'let a paused Simulation go on').action(async (name, flags) =>
    (await load()).setPaused(name, false, flags),
  );
  subcommand('delete <name>', 'delete a Simulation, and all that it has made').action(async (name, flags) =>
    (await load()).remove(name, flags),
  );
  simulation
    .command('crd')
    .description('print the definitions of the resources')
    .action(async () => (await load()).printDefinitions());
}
