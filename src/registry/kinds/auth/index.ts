import type { Strategy } from '../../strategy.ts';
import { localAccessReviews, rulesReviews, selfAccessReviews, subjectAccessReviews } from './access-reviews.ts';
import { clusterRoleBindings, roleBindings } from './bindings.ts';
import { selfSubjectReviews, tokenReviews } from './identity-reviews.ts';
import { clusterRoles, roles } from './roles.ts';
import { serviceAccounts } from './service-accounts.ts';
import { signingRequests } from './signing-requests.ts';

export const authKinds: readonly Strategy[] = [
  serviceAccounts,
  roles,
  clusterRoles,
  roleBindings,
  clusterRoleBindings,
  tokenReviews,
  selfSubjectReviews,
  subjectAccessReviews,
  selfAccessReviews,
  localAccessReviews,
  rulesReviews,
  signingRequests,
];
