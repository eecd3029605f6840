import { randomBytes } from 'node:crypto';
import { MASTERS } from '../../auth/users.ts';
import type { User } from '../../kube/request.ts';
import { createAuthority, createSigningKey, type KeyPair } from '../../transport/certificates.ts';

/** The secrets that make a cluster the same cluster to its clients. */
export interface Credentials {
  readonly authority: KeyPair;
  /** Signs ServiceAccount tokens. */
  readonly signingKey: string;
  readonly adminToken: string;
}

export const ADMIN: User = { username: 'admin', uid: 'admin', groups: [MASTERS, 'system:authenticated'] };

export function createCredentials(): Credentials {
  return {
    authority: createAuthority('kubetwin'),
    signingKey: createSigningKey(),
    adminToken: `kt${randomBytes(24).toString('hex')}`,
  };
}
