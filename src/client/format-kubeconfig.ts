import type { KeyPair } from '../transport/certificates.ts';

export interface KubeconfigEntry {
  /** Of the cluster and the context, and by default of the user. */
  readonly name: string;
  readonly user?: string;
  readonly server: string;
  /** PEM. */
  readonly ca: string;
  readonly token?: string;
  readonly clientCertificate?: KeyPair;
}

const base64 = (pem: string): string => Buffer.from(pem).toString('base64');

/** Scripts often pick values out of a kubeconfig line by line, so quotes appear only where YAML needs them. */
function scalar(text: string): string {
  const plain = /^[a-z][\w./:@+=-]*[\w=/]$/i.test(text) && !/^(true|false|yes|no|on|off|null)$/i.test(text);
  return plain ? text : JSON.stringify(text);
}

/** A kubeconfig with one context. Start-up needs it, so it is written without a YAML library. */
export function formatKubeconfig({ name, user = name, server, ca, token, clientCertificate }: KubeconfigEntry): string {
  const credentials = [
    clientCertificate && `client-certificate-data: ${base64(clientCertificate.cert)}`,
    clientCertificate && `client-key-data: ${base64(clientCertificate.key)}`,
    token && `token: ${scalar(token)}`,
  ].flatMap((line) => (line ? `\n    ${line}` : []));
  const id = scalar(name);
  return `apiVersion: v1
kind: Config
current-context: ${id}
clusters:
- name: ${id}
  cluster:
    server: ${scalar(server)}
    certificate-authority-data: ${base64(ca)}
contexts:
- name: ${id}
  context:
    cluster: ${id}
    user: ${scalar(user)}
users:
- name: ${scalar(user)}
  user:${credentials.join('') || ' {}'}
`;
}
