import { type JoinedNodes, launchNodes } from '../../tools/support/joined-nodes.ts';
import { buildKubetwin } from './cli.ts';
import type { Context } from './commands.ts';

/** Runs `kubetwin node` with these flags until the test ends. */
export async function startNodes(context: Context, kubeconfig: string, flags: readonly string[]): Promise<JoinedNodes> {
  await buildKubetwin();
  const nodes = await launchNodes(kubeconfig, flags);
  context.onTestFinished(async () => {
    await nodes.stop();
  });
  return nodes;
}
