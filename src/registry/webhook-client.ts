// Posts to a webhook, and words what goes wrong as Go's HTTP client does.
import { messageOf } from '../kube/errors.ts';
import { own, quote, valueAt } from '../kube/json.ts';
import { KUBERNETES_VERSION } from '../kube/version.ts';
import { parseJson } from '../schema/json.ts';
import { type Answer, request, TimeoutError } from '../transport/request.ts';
import { type HostPort, originOf, type ServiceAddress, serverNameOf, type WebhookAddress } from './backends.ts';

export interface Post {
  readonly address: WebhookAddress;
  readonly body: object;
  readonly timeout: number;
  readonly signal: AbortSignal;
  /** Throws if nothing real is behind the Service. */
  readonly locate: (service: ServiceAddress) => HostPort;
}

const LONGEST_QUOTED_BODY = 2048;
const UNKNOWN_AUTHORITY = /SELF_SIGNED|UNABLE_TO_(VERIFY_LEAF|GET_ISSUER)|CERT_SIGNATURE_FAILURE/;
const STATUS_MESSAGES: Readonly<Record<string, string>> = {
  400: 'the server rejected our request for an unknown reason',
  401: 'the server has asked for the client to provide credentials',
  404: 'the server could not find the requested resource',
  405: 'the server does not allow this method on the requested resource',
  409: 'the server reported a conflict',
  422: 'the server rejected our request due to an error in our request',
  429: 'the server has received too many requests and has asked us to try again later',
  503: 'the server is currently unable to handle the request',
  504: 'the server was unable to return a response in the time allotted, but may still be processing the request',
};

export function describeNetworkError(error: unknown): string {
  if (error instanceof TimeoutError) return 'context deadline exceeded';
  const { code = '', address, port } = error as { code?: string; address?: string; port?: number };
  if (code === 'ECONNREFUSED' && address) return `dial tcp ${address}:${port}: connect: connection refused`;
  if (code === 'ECONNRESET') return 'EOF';
  if (UNKNOWN_AUTHORITY.test(code))
    return 'tls: failed to verify certificate: x509: certificate signed by unknown authority';
  return messageOf(error);
}

function statusMessageIn(text: string): unknown {
  try {
    const status = parseJson(text);
    return valueAt(status, ['kind']) === 'Status' ? valueAt(status, ['message']) : undefined;
  } catch {
    return undefined;
  }
}

function describeRefusal({ status, headers, body }: Answer): string {
  const stated = statusMessageIn(body.toString());
  if (typeof stated === 'string') return stated;
  const isText = (headers['content-type'] ?? 'text/').startsWith('text/');
  const text = isText ? body.subarray(0, LONGEST_QUOTED_BODY).toString().trim() : 'unknown';
  if (status === 403) return text;
  return (
    own(STATUS_MESSAGES, String(status)) ??
    (status >= 500
      ? `an error on the server (${quote(text)}) has prevented the request from succeeding`
      : `the server responded with the status code ${status} but did not return more information`)
  );
}

export async function post({
  address: { url = '', service, caBundle },
  body,
  timeout,
  signal,
  locate,
}: Post): Promise<unknown> {
  const { origin, pathname } = new URL(service ? `https://service${service.path ?? ''}` : url);
  const path = `${pathname.replace(/\/{2,}/g, '/')}?timeout=${Math.ceil(timeout / 1000)}s`;
  const host = service && `${serverNameOf(service)}:${service.port ?? 443}`;
  let answer: Answer;
  try {
    answer = await request({
      url: (service ? originOf(locate(service)) : origin) + path,
      method: 'POST',
      headers: {
        'content-type': 'application/json',
        accept: 'application/json, */*',
        'user-agent': `kube-apiserver/${KUBERNETES_VERSION}`,
        ...(host && { host }),
      },
      body: JSON.stringify(body),
      ca: caBundle && Buffer.from(caBundle, 'base64').toString(),
      serverName: service && serverNameOf(service),
      timeout,
      signal,
    });
  } catch (error) {
    throw new Error(`Post ${quote((host ? `https://${host}` : origin) + path)}: ${describeNetworkError(error)}`);
  }
  if (answer.status > 206) throw new Error(describeRefusal(answer));
  return parseJson(answer.body.toString());
}
