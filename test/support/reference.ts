import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { launchReference, type Server } from '../../tools/support/servers.ts';
import { type Clients, type Context, clientsOf } from './commands.ts';
import { missing, TOOLS } from './programs.ts';

/** Runs the real control plane, with options of `tools/reference-cluster up`, until the test ends. */
export async function startReference(context: Context, options: readonly string[] = []): Promise<Server & Clients> {
  // The script would install them, which a test must not do unasked.
  if (!['kube-apiserver', 'etcd'].every((program) => existsSync(join(TOOLS, program)))) {
    missing(context, 'the reference cluster is not installed; run tools/reference-cluster bin');
  }
  const server = await launchReference(options);
  context.onTestFinished(() => server.stop());
  return { ...server, ...clientsOf(context, server.kubeconfig) };
}
