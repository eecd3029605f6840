// For the commands that talk to a running cluster's /kubetwin endpoints.
import type { Command } from 'commander';
import { isNotFound, StatusError, UsageError } from '../kube/errors.ts';

export interface TargetFlags {
  readonly kubeconfig?: string;
  readonly context?: string;
}

export function withTargetFlags(command: Command): Command {
  return command
    .option('--kubeconfig <file>', 'the cluster (default: as kubectl finds it)')
    .option('--context <name>', "the kubeconfig's context (default: the current one)");
}

export async function askAdmin<T>(
  { kubeconfig, context }: TargetFlags,
  method: string,
  path: string,
  body?: object,
): Promise<T> {
  const [{ loadRemoteSettings }, { RemoteConnection }] = await Promise.all([
    import('../client/remote-settings.ts'),
    import('../client/remote.ts'),
  ]);
  const connection = new RemoteConnection(await loadRemoteSettings({ kubeconfig, context }));
  try {
    return (await connection.send(method, `/kubetwin/v1/${path}`, body)) as T;
  } catch (error) {
    if (isNotFound(error) && !path.startsWith('faults/')) throw new UsageError('this cluster is not a kubetwin one');
    throw error instanceof StatusError
      ? error
      : new UsageError(`cannot reach the cluster: ${(error as Error).message}`);
  } finally {
    connection.close();
  }
}
