import { mapShared, own, withField } from '../../../kube/json.ts';
import { ServiceAccount } from '../../../kube/types.ts';
import { ageColumn, nameColumn } from '../../columns.ts';
import { defineKind } from '../../strategy.ts';
import { requestToken, withDefaultExpiry } from './token-request.ts';

const ENFORCE_MOUNTABLE = 'kubernetes.io/enforce-mountable-secrets';

/** A reference to a Secret keeps only its name. */
function trimSecrets(account: ServiceAccount): ServiceAccount {
  const secrets =
    account.secrets &&
    mapShared(account.secrets, (secret) =>
      Object.keys(secret).some((key) => key !== 'name') ? { name: secret.name } : secret,
    );
  return withField(account, 'secrets', secrets);
}

const enforcesMountable = (account: ServiceAccount | undefined): boolean =>
  own(account?.metadata.annotations, ENFORCE_MOUNTABLE) !== undefined;

export const serviceAccounts = defineKind(ServiceAccount, {
  returnsDeleted: true,
  prepareForCreate: trimSecrets,
  prepareForUpdate: trimSecrets,
  *warnings(account, old) {
    if (!enforcesMountable(account) || enforcesMountable(old)) return;
    yield `metadata.annotations[${ENFORCE_MOUNTABLE}]: deprecated in v1.32+; prefer separate namespaces to isolate access to mounted secrets`;
  },
  columns: [nameColumn, { name: 'Secrets', cell: ({ secrets }) => secrets?.length ?? 0 }, ageColumn],
  actions: { token: requestToken },
  actionDefaults: { token: withDefaultExpiry },
});
