// A validating webhook that refuses a Website whose image could change under it.
import { createServer, type Server } from 'node:https';
import { json } from 'node:stream/consumers';
import type { Website } from './operator.ts';

function verdictOn({ spec: { image } }: Website): object {
  if (/:(?!latest$)[\w.-]+$/.test(image)) return { allowed: true };
  return { allowed: false, status: { code: 403, message: `image ${image} needs a tag other than latest` } };
}

export function createWebhook(tls: { cert: string; key: string }): Server {
  return createServer(tls, async (incoming, outgoing) => {
    try {
      const { request } = (await json(incoming)) as { request: { uid: string; object: Website } };
      const response = { uid: request.uid, ...verdictOn(request.object) };
      outgoing.setHeader('content-type', 'application/json');
      outgoing.end(JSON.stringify({ apiVersion: 'admission.k8s.io/v1', kind: 'AdmissionReview', response }));
    } catch {
      outgoing.writeHead(400).end();
    }
  });
}
