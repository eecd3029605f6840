// Who may use the kubelet API.
import type { Client } from '../../client/client.ts';
import { BoundedMap } from '../../kube/bounded-map.ts';
import { hasReason } from '../../kube/errors.ts';
import type { User } from '../../kube/request.ts';
import { minutes, seconds } from '../../kube/time.ts';
import { ConfigMap, SubjectAccessReview, TokenReview } from '../../kube/types.ts';

export interface KubeletCredentials {
  /** The subject of a client certificate that `clientCa` signed. */
  readonly certificate?: { readonly commonName: string; readonly organizations: readonly string[] };
  readonly token?: string;
}

/** In the cluster's terms: a verb on a subresource of a Node. */
export interface KubeletAccess {
  readonly verb: string;
  /** Empty where the request is for none of our nodes in particular. */
  readonly nodeName: string;
  readonly subresource: 'proxy' | 'stats' | 'metrics' | 'log';
}

export interface KubeletAuth {
  /** PEM. Without it, no client certificate is asked for. */
  readonly clientCa?: string;
  /** No user means 401. */
  authenticate(credentials: KubeletCredentials): Promise<User | undefined>;
  /** False means 403. */
  authorize(user: User, access: KubeletAccess): Promise<boolean>;
}

const TOKEN_MEMORY = minutes(2);
const ALLOW_MEMORY = minutes(5);
const DENY_MEMORY = seconds(30);
const CACHE_SIZE = 1024;

/** Answers are kept by wall time, like everything to do with credentials. */
function remembering<T>(keepFor: (answer: T) => number): (question: string, ask: () => Promise<T>) => Promise<T> {
  const answers = new BoundedMap<string, { answer: T; until: number }>(CACHE_SIZE);
  return async (question, ask) => {
    const known = answers.get(question);
    if (known && known.until > Date.now()) return known.answer;
    const answer = await ask();
    return answers.set(question, { answer, until: Date.now() + keepFor(answer) }).answer;
  };
}

/** The authority that the cluster trusts for client certificates. Undefined if we may not read it. */
async function clientCaOf(client: Client): Promise<string | undefined> {
  try {
    const published = await client.find(ConfigMap, {
      namespace: 'kube-system',
      name: 'extension-apiserver-authentication',
    });
    return published?.data?.['client-ca-file'];
  } catch (error) {
    if (!hasReason(error, 'Forbidden')) throw error;
    return undefined;
  }
}

/** The default: the cluster's own client certificates and tokens count, and the cluster decides what they may do. */
export async function clusterAuth(client: Client, clientCa?: string): Promise<KubeletAuth> {
  const users = remembering<User | undefined>((user) => (user ? TOKEN_MEMORY : DENY_MEMORY));
  const decisions = remembering<boolean>((allowed) => (allowed ? ALLOW_MEMORY : DENY_MEMORY));
  return {
    clientCa: clientCa ?? (await clientCaOf(client)),

    async authenticate({ certificate, token }) {
      if (certificate?.commonName) {
        return { username: certificate.commonName, groups: [...certificate.organizations, 'system:authenticated'] };
      }
      if (!token) return undefined;
      return users(token, async () => {
        const { authenticated, user } = (await client.create(TokenReview, { metadata: {}, spec: { token } })).status;
        return authenticated && user?.username
          ? { ...user, username: user.username, groups: user.groups ?? [] }
          : undefined;
      });
    },

    authorize({ username, ...identity }, { verb, nodeName, subresource }) {
      const resourceAttributes = { verb, version: 'v1', resource: 'nodes', subresource, name: nodeName };
      const spec = { ...identity, user: username, resourceAttributes };
      return decisions(JSON.stringify(spec), async () => {
        const { status } = await client.create(SubjectAccessReview, { metadata: {}, spec });
        return status.allowed;
      });
    },
  };
}
