// An admission webhook on loopback whose behaviour is written in the path that it is called at.
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { canonicalJson } from '../../src/kube/json.ts';
import { createAuthority, issueServing } from '../../src/transport/certificates.ts';
import { type Fields, valueAt } from './json.ts';

export interface Script {
  /** Merged over an answer that allows the request. */
  response?: Fields;
  /** Merged over the AdmissionReview itself. */
  review?: Fields;
  /** JSON Patch operations. */
  patch?: unknown;
  /** Answers with a warning for each of these paths in the request, which shows what was sent. */
  echo?: string[];
  /** Answers with this status and plain text instead. */
  http?: [status: number, text: string];
  hang?: boolean;
}

export const scriptPath = (script: Script): string => `/${Buffer.from(JSON.stringify(script)).toString('base64url')}`;

function answerTo({ apiVersion, kind, request }: Fields, { response, review, patch, echo }: Script): Fields {
  const patching = patch
    ? { patchType: 'JSONPatch', patch: Buffer.from(JSON.stringify(patch)).toString('base64') }
    : {};
  const warnings = echo?.map((path) => `${path}=${canonicalJson(valueAt(request, path))}`);
  const uid = valueAt(request, 'uid');
  return { apiVersion, kind, response: { uid, allowed: true, warnings, ...patching, ...response }, ...review };
}

export interface Webhook {
  /** `127.0.0.1:PORT`. */
  readonly host: string;
  readonly caBundle: string;
  close(): void;
}

/** `names` are further names for its certificate. */
export async function startWebhook(...names: string[]): Promise<Webhook> {
  const authority = createAuthority('webhook authority');
  const server = createServer(issueServing(authority, ['127.0.0.1', ...names]), (incoming, outgoing) => {
    const encoded = /^\/([\w-]*)/.exec(incoming.url ?? '')?.[1] ?? '';
    const script = JSON.parse(Buffer.from(encoded, 'base64url').toString() || '{}') as Script;
    const answer = (review: unknown): void => {
      if (script.http) outgoing.writeHead(script.http[0], { 'content-type': 'text/plain' }).end(script.http[1]);
      else if (!script.hang)
        outgoing
          .writeHead(200, { 'content-type': 'application/json' })
          .end(JSON.stringify(answerTo(review as Fields, script)));
    };
    json(incoming).then(answer, () => outgoing.destroy());
  });
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
  return {
    host: `127.0.0.1:${(server.address() as AddressInfo).port}`,
    caBundle: Buffer.from(authority.cert).toString('base64'),
    close: () => server.close().closeAllConnections(),
  };
}
