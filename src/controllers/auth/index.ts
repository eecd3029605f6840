import type { Controller } from '../controller.ts';
import { aggregateClusterRoles } from './cluster-role-aggregation.ts';
import { approveSigningRequests } from './csr-approving.ts';
import { cleanSigningRequests } from './csr-cleaner.ts';
import { signCertificates } from './csr-signing.ts';
import { publishRootCa } from './root-ca.ts';
import { createDefaultAccounts } from './service-accounts.ts';
import { fillTokenSecrets } from './token-secrets.ts';

export const authControllers: readonly Controller[] = [
  createDefaultAccounts,
  fillTokenSecrets,
  publishRootCa,
  aggregateClusterRoles,
  approveSigningRequests,
  signCertificates,
  cleanSigningRequests,
];
