// Secrets of type `kubernetes.io/service-account-token`: filled in while their account exists, deleted with it.
import { ignoreNotFound } from '../../kube/errors.ts';
import { equal, withField } from '../../kube/json.ts';
import { keyOf, type ObjectRef } from '../../kube/kind.ts';
import { Secret, ServiceAccount } from '../../kube/types.ts';
import { defineController, type ReconcileContext } from '../controller.ts';

const TOKEN_TYPE = 'kubernetes.io/service-account-token';
const ACCOUNT_NAME = 'kubernetes.io/service-account.name';
const ACCOUNT_UID = 'kubernetes.io/service-account.uid';

const base64 = (text: string): string => Buffer.from(text).toString('base64');

function accountRefOf({ metadata: { namespace = '', annotations } }: Secret): Required<ObjectRef> {
  return { namespace, name: annotations?.[ACCOUNT_NAME] ?? '' };
}

const byAccount = (secret: Secret): string | undefined =>
  secret.type === TOKEN_TYPE ? keyOf(accountRefOf(secret)) : undefined;

async function accountOf(secret: Secret, { client, informers }: ReconcileContext): Promise<ServiceAccount | undefined> {
  const ref = accountRefOf(secret);
  const uid = secret.metadata.annotations?.[ACCOUNT_UID];
  const ifMeant = (account?: ServiceAccount): ServiceAccount | undefined =>
    !uid || account?.metadata.uid === uid ? account : undefined;
  // An absent account costs the Secret its life, so the cache's word is not enough for that.
  return ifMeant(informers.of(ServiceAccount).get(ref)) ?? ifMeant(await client.find(ServiceAccount, ref));
}

async function fill(secret: Secret, uid: string, { client, settings }: ReconcileContext): Promise<void> {
  const { metadata, data: old } = secret;
  const account = { ...accountRefOf(secret), uid };
  const token = old?.token || base64((await settings.legacyToken?.(account, metadata.name)) ?? '');
  if (token === '') return;
  const data = {
    ...old,
    ...(settings.rootCa && { 'ca.crt': base64(settings.rootCa) }),
    namespace: old?.namespace || base64(account.namespace),
    token,
  };
  if (equal(data, old)) return;
  const annotations = { ...metadata.annotations, [ACCOUNT_UID]: uid };
  await client.update(Secret, { ...secret, metadata: { ...metadata, annotations }, data }).catch(ignoreNotFound);
}

function withoutSecret(account: ServiceAccount, name: string): ServiceAccount {
  const kept = account.secrets?.filter((secret) => secret.name !== name);
  if (kept?.length === account.secrets?.length) return account;
  return withField(account, 'secrets', kept?.length ? kept : undefined);
}

export const fillTokenSecrets = defineController({
  name: 'serviceaccount-token-controller',
  for: Secret,
  cares: ({ type }) => type === TOKEN_TYPE,
  /** Keeps the account of each deleted token Secret, by the Secret's key, until it no longer lists the Secret. */
  setUp(context) {
    const deleted = new Map<string, ObjectRef>();
    context.watch(Secret, (secret, previous) => {
      if (!secret && previous?.type === TOKEN_TYPE) deleted.set(keyOf(previous.metadata), accountRefOf(previous));
    });
    context.watch(ServiceAccount, (account, previous) => {
      if (account || !previous) return;
      const tokens = context.informers.of(Secret).lookup(byAccount, keyOf(previous.metadata));
      for (const { metadata } of tokens) context.enqueue(metadata);
    });
    return deleted;
  },
  async reconcile(secret, context) {
    if (secret.type !== TOKEN_TYPE) return;
    const { metadata } = secret;
    const account = await accountOf(secret, context);
    if (account) await fill(secret, account.metadata.uid, context);
    else await context.client.delete(Secret, metadata, { preconditions: { uid: metadata.uid } }).catch(ignoreNotFound);
  },
  async gone(ref, { client }, deleted) {
    const accountRef = deleted.get(keyOf(ref));
    if (accountRef === undefined) return;
    await client
      .modify(ServiceAccount, accountRef, (account) => withoutSecret(account, ref.name))
      .catch(ignoreNotFound);
    deleted.delete(keyOf(ref));
  },
});
