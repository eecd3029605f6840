// O=dev, CN=ann
const USER = `-----BEGIN CERTIFICATE REQUEST-----
MIHWMH4CAQAwHDEMMAoGA1UECgwDZGV2MQwwCgYDVQQDDANhbm4wWTATBgcqhkjO
PQIBBggqhkjOPQMBBwNCAAQJrJ16ZsG1pb+LrNvMinUK7X5hf3+vigfi0/qviOJt
wIsxRrnmOJ+4mgHlvj9ww92Log1htQ6Nq9wJ8wRGvZ3zoAAwCgYIKoZIzj0EAwID
SAAwRQIhANAkpAdxkxxokaRTdSjHkU07kcDbN2+rqvhXPuLlIXx4AiA0J+lZZvQu
dQOmItUJYcu9dHL66+ogfR2D0ck9Lmr1Sw==
-----END CERTIFICATE REQUEST-----
`;
// O=system:nodes, CN=system:node:one
const KUBELET = `-----BEGIN CERTIFICATE REQUEST-----
MIHsMIGTAgEAMDExFTATBgNVBAoMDHN5c3RlbTpub2RlczEYMBYGA1UEAwwPc3lz
dGVtOm5vZGU6b25lMFkwEwYHKoZIzj0CAQYIKoZIzj0DAQcDQgAECaydembBtaW/
i6zbzIp1Cu1+YX9/r4oH4tP6r4jibcCLMUa55jifuJoB5b4/cMPdi6INYbUOjavc
CfMERr2d86AAMAoGCCqGSM49BAMCA0gAMEUCIQCyUH0HnGlKAcv4zVgLoGAFk9y6
2gvUhO9ja9e/eZ65vwIgITOv3kFtN5q/oOOspHI/bnfDOXd/VdaT5eQU+VeRKMw=
-----END CERTIFICATE REQUEST-----
`;

export default ({ ns, request, get, del, merge, table, until, setup, as }) => {
  const CLIENT = 'kubernetes.io/kube-apiserver-client';
  const collection = '/apis/certificates.k8s.io/v1/certificatesigningrequests';
  const path = `${collection}/${ns}`;
  const ann = as('ann', 'system:masters');
  const file = (spec, more) => request('POST', collection, { metadata: { name: ns }, spec }, more);
  const csr = (spec) => ({ request: btoa(USER), signerName: 'example.test/signer', usages: ['client auth'], ...spec });
  const filed = (spec) => setup(file(csr(spec), ann));
  const conditions = (...types) => ({ status: { conditions: types.map((type) => ({ type, status: 'True' })) } });
  const approve = setup(merge(`${path}/approval`, conditions('Approved')));
  const failure = (spec) => [filed(spec), approve, until(path, { 'status.conditions.length': 2 }, { pick: ['status'] })];
  return {
    invalid: [
      file({}),
      file(csr({ request: 'YWJj', signerName: 'a/B', usages: ['x', 'any', 'any'], expirationSeconds: 5 })),
      file(csr({ signerName: 'kubernetes.io/legacy-unknown' })),
      file(csr({ signerName: 'example.test' })),
      file(csr({ signerName: 'Example.test/' })),
    ],
    'spec-is-fixed': [
      file(csr({ username: 'mallory', groups: ['admins'], expirationSeconds: 7200 }), ann),
      merge(path, { metadata: { labels: { a: 'b' } }, spec: { usages: ['any'] }, ...conditions('Approved') }),
      table(path, { pick: ['rows'] }),
      get(`${collection}?fieldSelector=spec.signerName=example.test/signer,metadata.name=${ns}`, { pick: ['metadata.name'] }),
      del(path),
    ],
    verdicts: [
      filed(),
      merge(`${path}/status`, conditions('Approved')),
      merge(`${path}/status`, { status: { certificate: 'YWJj', conditions: [{ type: 'Failed', status: 'False' }, { type: '' }] } }),
      merge(`${path}/approval`, conditions('Approved', 'Denied')),
      merge(`${path}/approval`, conditions('Denied')),
      merge(`${path}/approval`, conditions('Approved')),
      merge(`${path}/status`, conditions('Denied', 'Failed')),
      table(path, { pick: ['rows'] }),
    ],
    signing: [
      filed({ signerName: CLIENT }),
      approve,
      until(path, { 'status.certificate': '*' }),
      merge(`${path}/status`, { status: { certificate: null } }),
      table(path, { pick: ['rows'] }),
    ],
    'wrong-usage': failure({ signerName: CLIENT, usages: ['server auth'] }),
    'not-a-kubelet': failure({ signerName: `${CLIENT}-kubelet` }),
    'serving-without-names': failure({ signerName: 'kubernetes.io/kubelet-serving', request: btoa(KUBELET) }),
    'kubelet-with-wrong-usages': failure({ signerName: `${CLIENT}-kubelet`, request: btoa(KUBELET) }),
    'kubelet-is-approved': [
      filed({ signerName: `${CLIENT}-kubelet`, request: btoa(KUBELET), usages: ['digital signature', 'client auth'] }),
      until(path, { 'status.certificate': '*' }, { pick: ['status'] }),
    ],
  };
};
