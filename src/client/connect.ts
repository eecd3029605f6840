import { Client } from './client.ts';
import type { KubeconfigChoice } from './kubeconfig.ts';

/** A client for any cluster, found as kubectl would find it. The server is first contacted by the first call. */
export async function connect(choice: KubeconfigChoice = {}): Promise<Client> {
  const [{ loadRemoteSettings }, { RemoteConnection }] = await Promise.all([
    import('./remote-settings.ts'),
    import('./remote.ts'),
  ]);
  const settings = await loadRemoteSettings(choice);
  // Informers retry for ever, so a fault in the user's credentials has to surface here.
  await settings.credentials.current();
  return new Client(new RemoteConnection(settings));
}
