import { realpathSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Command } from 'commander';
import { UsageError } from '../../kube/errors.ts';
import { consoleLogger, shellWord } from '../logger.ts';
import { stopRequested } from '../signals.ts';

const PROGRAMS = [
  {
    name: 'etcd',
    variable: 'TEST_ASSET_ETCD',
    load: async () => (await import('../../testkit/envtest/etcd.ts')).etcd,
  },
  {
    name: 'kube-apiserver',
    variable: 'TEST_ASSET_KUBE_APISERVER',
    load: async () => (await import('../../testkit/envtest/kube-apiserver.ts')).kubeApiserver,
  },
] as const;

const commandFor = (name: string): string => `envtest-${name}`;

async function envtest(directory: string): Promise<void> {
  if (directory === '') throw new UsageError('the directory has no name');
  const { writeAssets } = await import('../../testkit/envtest/assets.ts');
  // Whole paths, since a Go suite may run without node on its PATH.
  const kubetwin = [process.execPath, realpathSync(process.argv[1] ?? '')].map(shellWord).join(' ');
  const commands = new Map(PROGRAMS.map(({ name }) => [name, `${kubetwin} ${commandFor(name)} --`]));
  writeAssets(directory, commands, process.env.PATH);
  for (const { name, variable } of PROGRAMS) {
    process.stdout.write(`export ${variable}=${shellWord(resolve(directory, name))}\n`);
  }
}

export function addEnvtest(program: Command): void {
  program
    .command('envtest')
    .description("write etcd and kube-apiserver programs for controller-runtime's envtest, and print their exports")
    .argument('<directory>', 'where to put them; it can serve as KUBEBUILDER_ASSETS')
    .action(envtest);

  for (const { name, load } of PROGRAMS) {
    program
      .command(commandFor(name), { hidden: true })
      .argument('[flags...]')
      .action(async (args: string[]) => {
        const stop = stopRequested();
        const { runProgram } = await import('../../testkit/envtest/program.ts');
        process.stdout.write(await runProgram(await load(), args, { env: process.env, logger: consoleLogger() }, stop));
      });
  }
}
