// The everyday requests of a client, so that the code cache also holds the functions that answer them.
'use strict';
const events = require('node:events');
const { readFileSync } = require('node:fs');
const { connect } = require('node:http2');

const kubeconfig = readFileSync(process.env.KUBECONFIG, 'utf8');
const valueOf = (key) => new RegExp(`${key}: "?([^"\\n]+)`).exec(kubeconfig)[1];
const session = connect(valueOf('server'), { ca: Buffer.from(valueOf('certificate-authority-data'), 'base64') });

function open(method, path, body, type = 'application/json') {
  const headers = { ':method': method, ':path': path, authorization: `Bearer ${valueOf('token')}`, 'content-type': type };
  const stream = session.request(headers, { endStream: body === undefined });
  return body === undefined ? stream : stream.end(JSON.stringify(body));
}

const send = (...request) => events.once(open(...request).resume(), 'end');

const labels = { app: 'trial' };
const selector = { matchLabels: labels };
const spread = { maxSkew: 1, topologyKey: 'topology.kubernetes.io/zone', whenUnsatisfiable: 'DoNotSchedule', labelSelector: selector };
const container = {
  name: 'app',
  image: 'app:1',
  ports: [{ name: 'http', containerPort: 80 }],
  env: [{ name: 'MODE', value: 'trial' }],
  resources: { requests: { cpu: '100m', memory: '128Mi' } },
  readinessProbe: { httpGet: { port: 'http' } },
};
const template = { metadata: { labels }, spec: { containers: [container], topologySpreadConstraints: [spread] } };
const deployment = { apiVersion: 'apps/v1', kind: 'Deployment', metadata: { name: 'trial' }, spec: { replicas: 3, selector, template } };

async function main() {
  const [deployments, pods] = ['/apis/apps/v1/namespaces/default/deployments', '/api/v1/namespaces/default/pods'];
  const watch = open('GET', `${deployments}?watch=true`).setEncoding('utf8');
  await send('POST', deployments, deployment);
  for await (const lines of watch) if (lines.includes('"readyReplicas":3')) break;
  await send('PATCH', `${deployments}/trial?fieldManager=trial`, deployment, 'application/apply-patch+yaml');
  await send('POST', pods, { ...template, metadata: { name: 'trial' } });
  await send('GET', `${pods}/trial`);
  await send('GET', pods);
  session.destroy();
}

void main();
