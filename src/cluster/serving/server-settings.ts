import type { TokenOptions } from '../../auth/service-account-tokens.ts';
import type { ApiResource } from '../../schema/catalog/catalog.ts';
import type { KeyPair } from '../../transport/certificates.ts';

/** What kube-apiserver is told by its flags, and a cluster otherwise chooses for itself. */
export interface ServerSettings {
  readonly serving?: KeyPair;
  /** PEM: an authority for client certificates, besides the cluster's own. */
  readonly clientCa?: string;
  readonly serviceAccounts?: Omit<TokenOptions, 'objects'>;
  readonly serviceCidr?: string;
  /** Which of the built-in resources there are. */
  readonly serves?: (resource: ApiResource) => boolean;
  /** Allows every request, whatever the roles say. */
  readonly alwaysAllow?: boolean;
  readonly refusesAnonymous?: boolean;
}
