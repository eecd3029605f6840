// The built `kubetwin` command, as a user runs it. Each function first builds it if it is out of date.
import { buildKubetwin, KUBETWIN, type KubetwinServer, launchKubetwin } from '../../tools/support/servers.ts';
import {
  type Clients,
  type CommandOptions,
  type Context,
  clientsOf,
  type Outcome,
  runCommand,
  temporaryFolder,
} from './commands.ts';

export { buildKubetwin, KUBETWIN, LIKE_REFERENCE } from '../../tools/support/servers.ts';

/** Runs `kubetwin up` with these flags until the test ends. Its `folder` is its KUBETWIN_HOME. */
export async function startKubetwin(
  context: Context,
  flags: readonly string[] = [],
  env?: NodeJS.ProcessEnv,
): Promise<KubetwinServer & Clients> {
  await buildKubetwin();
  const server = await launchKubetwin(flags, env);
  context.onTestFinished(() => server.stop());
  return { ...server, ...clientsOf(context, server.kubeconfig) };
}

/** Runs any `kubetwin` command to its end, in a state folder of its own unless `env` names one. */
export async function runKubetwin(
  context: Context,
  args: readonly string[],
  options: CommandOptions = {},
): Promise<Outcome> {
  await buildKubetwin();
  const home = temporaryFolder(context);
  const env = { KUBETWIN_HOME: home, KUBECACHEDIR: home, ...options.env };
  return runCommand(process.execPath, [KUBETWIN, ...args], { ...options, env });
}
