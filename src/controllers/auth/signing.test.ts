import { X509Certificate } from 'node:crypto';
import { expect, onTestFinished, test } from 'vitest';
import { aSigningRequest } from '../../../test/support/signing-request.ts';
import { CertificateSigningRequest, createCluster } from '../../index.ts';

const ref = { name: 'ann' };

async function clusterWithRequest(signerName: string) {
  const cluster = await createCluster({ nodes: 0, clock: 'virtual' });
  onTestFinished(() => cluster.stop());
  const spec = { request: btoa(aSigningRequest('ann')), signerName, usages: ['client auth'] };
  await cluster.client.create(CertificateSigningRequest, { metadata: ref, spec });
  const approval = { status: { conditions: [{ type: 'Approved', status: 'True' }] } };
  return {
    cluster,
    approve: () => cluster.client.patch(CertificateSigningRequest, ref, 'merge', approval, { subresource: 'approval' }),
    find: () => cluster.client.find(CertificateSigningRequest, ref),
  };
}

test('an approved request is signed, and deleted an hour later', async () => {
  const { cluster, approve, find } = await clusterWithRequest('kubernetes.io/kube-apiserver-client');
  await approve();
  await cluster.advance('59m');
  expect(new X509Certificate(atob((await find())?.status.certificate ?? '')).subject).toBe('CN=ann');
  await cluster.advance('1m');
  expect(await find()).toBeUndefined();
});

test('a request that nobody answers is deleted after a day', async () => {
  const { cluster, find } = await clusterWithRequest('example.test/signer');
  await cluster.advance('23h');
  expect(await find()).toMatchObject({ status: {} });
  await cluster.advance('1h');
  expect(await find()).toBeUndefined();
});
