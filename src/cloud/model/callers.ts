// The credentials that a cloud's API has seen. Its clusters accept these, and no others.
import { createHash } from 'node:crypto';
import type { Inventory, Resources } from './inventory.ts';
import type { CloudName } from './resource.ts';

/** Only a digest is kept, since a client may well send a credential that is good at the real cloud. */
const pathOf = (cloud: CloudName, credential: string): string =>
  `${cloud}/callers/${createHash('sha256').update(credential).digest('hex')}`;

export const isKnownCaller = (resources: Resources, cloud: CloudName, credential: string): boolean =>
  resources.has(pathOf(cloud, credential));

export function rememberCaller(inventory: Inventory, cloud: CloudName, credential: string): void {
  if (isKnownCaller(inventory.resources, cloud, credential)) return;
  inventory.put({ path: pathOf(cloud, credential), name: 'caller', document: {} });
}
