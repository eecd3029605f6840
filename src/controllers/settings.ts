import type { KeyPair } from '../transport/certificates.ts';

/** What kube-controller-manager takes from its flags. */
export interface ControllerSettings {
  /** The PEM bundle that is published in every namespace. Without it, nothing is. */
  readonly rootCa?: string;
  /** Signs approved CertificateSigningRequests. Without it, none is signed. */
  readonly signer?: KeyPair;
  /** Makes the token of a ServiceAccount's token Secret. Without it, such Secrets stay empty. */
  legacyToken?(account: { namespace: string; name: string; uid: string }, secretName: string): Promise<string> | string;
  /** The most pods that the controllers keep in being. Past it, an owner gets a condition and an Event. */
  readonly maxPods: number;
  /** In a fork, the revision that it began with: what is no newer has been announced by its parent. */
  readonly forkedAt?: number;
  /** Whether a node is known to be alive without its lease, as our own are on the virtual clock. */
  isNodeAlive?(name: string): boolean;
}

export const DEFAULT_MAX_PODS = 200_000;
