import { generateKeyPairSync } from 'node:crypto';
import fc from 'fast-check';
import { createLocalJWKSet, jwtVerify } from 'jose';
import { describe, expect, test } from 'vitest';
import { createSigningKey } from '../transport/certificates.ts';
import { Authenticator } from './authenticator.ts';
import { bootstrapPolicy } from './bootstrap-policy.ts';
import { impersonate } from './impersonation.ts';
import type { ObjectReader } from './objects.ts';
import { Authorizer } from './rbac.ts';
import { rightsNotHeld } from './rules.ts';
import { ServiceAccountTokens } from './service-account-tokens.ts';

function storeOf(...initial: any[]) {
  const stored = new Set(initial);
  const listeners: any[] = [];
  const objects: ObjectReader = {
    list: ({ kind }, namespace) =>
      [...stored].filter((each) => each.kind === kind && each.metadata.namespace === namespace),
    get: (kind, name, namespace) => objects.list(kind, namespace).find((each: any) => each.metadata.name === name),
    subscribe(_kind, listener) {
      listeners.push(listener);
      return () => {};
    },
  };
  const remove = (object: object) => {
    stored.delete(object);
    for (const listener of listeners) listener(undefined, object);
  };
  return { objects, remove };
}

const named = (kind: string, name: string, more: object = {}): any => ({
  kind,
  metadata: { name, namespace: 'team', uid: `${name}-uid` },
  ...more,
});

describe('authentication', () => {
  const account = named('ServiceAccount', 'robot');
  const pod = named('Pod', 'web');

  function setUp(signingKey = createSigningKey(), ...more: object[]) {
    const { objects, remove } = storeOf(account, pod, ...more);
    const tokens = new ServiceAccountTokens({ issuer: 'https://issuer.test', signingKey, objects });
    const authenticator = new Authenticator({
      tokens,
      staticTokens: new Map([['secret', { username: 'admin', groups: [] }]]),
    });
    return {
      tokens,
      authenticator,
      remove,
      bearer: (token: string) => authenticator.authenticate({ authorization: `Bearer ${token}` }),
    };
  }

  test('no credentials are anonymous, bad ones are refused, and one good one is enough', () => {
    const { authenticator } = setUp();
    expect(authenticator.authenticate({}).username).toBe('system:anonymous');
    expect(() => authenticator.authenticate({ peer: 'invalid' })).toThrow('Unauthorized');
    expect(authenticator.authenticate({ peer: 'invalid', authorization: 'bearer secret' })).toEqual({
      username: 'admin',
      groups: ['system:authenticated'],
    });
  });

  test('a bound token is good until its pod is gone', () => {
    const { tokens, bearer, remove } = setUp();
    const { token } = tokens.issue({ account, expirationSeconds: 600, pod: { name: 'web', uid: 'web-uid' } });
    expect(bearer(token)).toMatchObject({
      username: 'system:serviceaccount:team:robot',
      extra: { 'authentication.kubernetes.io/pod-name': ['web'] },
    });
    remove(pod);
    expect(() => bearer(token)).toThrow('Unauthorized');
  });

  test('a review says why a token is no good', () => {
    const { tokens, authenticator } = setUp();
    const errorOf = ({ token }: { token: string }) => authenticator.reviewToken(token).error;
    expect(errorOf(tokens.issue({ account, expirationSeconds: -600 }))).toContain('has expired');
    expect(errorOf(tokens.issue({ account, expirationSeconds: 600, audiences: ['vault'] }))).toContain(
      'token audiences ["vault"]',
    );
    expect(errorOf(setUp().tokens.issue({ account, expirationSeconds: 600 }))).toContain('invalid signature');
  });

  test('a legacy token is good while its Secret holds it', () => {
    const secret = named('Secret', 'legacy');
    const { tokens, bearer } = setUp(undefined, secret);
    const token = tokens.issueLegacy(account.metadata, 'legacy');
    expect(() => bearer(token)).toThrow('Unauthorized');
    secret.data = { token: btoa(token) };
    expect(bearer(token).uid).toBe('robot-uid');
  });

  test('another library verifies ECDSA and RSA tokens from the published keys', async () => {
    const rsa = generateKeyPairSync('rsa', { modulusLength: 2048 }).privateKey.export({ type: 'pkcs1', format: 'pem' });
    for (const { tokens } of [setUp(), setUp(String(rsa))]) {
      const { token } = tokens.issue({ account, expirationSeconds: 600 });
      const { payload } = await jwtVerify(token, createLocalJWKSet(JSON.parse(JSON.stringify(tokens.jwks()))));
      expect(payload.sub).toBe('system:serviceaccount:team:robot');
    }
  });

  test('no made-up token gets in', () => {
    const { authenticator } = setUp();
    const part = fc
      .oneof(fc.json(), fc.string(), fc.constant('{"iss":"https://issuer.test"}'))
      .map((text) => Buffer.from(text).toString('base64url'));
    fc.assert(
      fc.property(fc.tuple(part, part, part), (parts) => !authenticator.reviewToken(parts.join('.')).authenticated),
      { seed: 1 },
    );
  });
});

describe('authorisation', () => {
  const ann = { username: 'ann', groups: ['system:authenticated'] };
  const getPod = {
    user: ann,
    verb: 'get',
    group: '',
    version: 'v1',
    plural: 'pods',
    subresource: '',
    namespace: 'team',
    name: 'web',
  };
  const role = named('Role', 'reader', {
    rules: [{ verbs: ['get'], apiGroups: [''], resources: ['pods', '*/status'] }],
  });
  const binding = named('RoleBinding', 'read', {
    roleRef: { kind: 'Role', name: 'reader' },
    subjects: [{ kind: 'User', name: 'ann' }],
  });

  test('the default policy opens discovery to users, and only health and version to strangers', () => {
    const authorizer = new Authorizer(storeOf(...bootstrapPolicy()).objects);
    const stranger = { username: 'system:anonymous', groups: ['system:unauthenticated'] };
    expect(authorizer.decide({ user: ann, verb: 'get', path: '/apis/apps/v1' }).allowed).toBe(true);
    expect(authorizer.decide({ user: stranger, verb: 'get', path: '/version' }).allowed).toBe(true);
    expect(() => authorizer.require({ user: stranger, verb: 'get', path: '/api' })).toThrow(
      'forbidden: User "system:anonymous" cannot get path "/api"',
    );
  });

  test('a binding grants its role in its own namespace, until either is deleted', () => {
    const { objects, remove } = storeOf(role, binding);
    const authorizer = new Authorizer(objects);
    const allowed = (change: object) => authorizer.decide({ ...getPod, ...change }).allowed;
    expect([{}, { subresource: 'status' }, { subresource: 'log' }, { namespace: 'other' }].map(allowed)).toEqual([
      true,
      true,
      false,
      false,
    ]);
    remove(role);
    expect(authorizer.decide(getPod).reason).toBe('RBAC: role.rbac.authorization.k8s.io "reader" not found');
    remove(binding);
    expect(authorizer.decide(getPod)).toEqual({ allowed: false, reason: '' });
  });

  test('a right to some names does not cover the right to all', () => {
    const secrets = { verbs: ['get', 'list'], apiGroups: [''], resources: ['secrets'] };
    const one = { ...secrets, resourceNames: ['a'] };
    expect(rightsNotHeld([secrets], [one])).toEqual([]);
    expect(rightsNotHeld([one], [secrets])).toEqual(['{APIGroups:[""], Resources:["secrets"], Verbs:["get" "list"]}']);
  });

  test('impersonation needs a right to each part of the identity', () => {
    const authorizer = new Authorizer(
      storeOf(binding, {
        ...role,
        rules: [{ verbs: ['impersonate'], apiGroups: [''], resources: ['serviceaccounts'] }],
      }).objects,
    );
    const actAs = (headers: Record<string, string[]>) =>
      impersonate(ann, (name) => headers[name] ?? [], Object.keys(headers), authorizer);
    const robot = { 'impersonate-user': ['system:serviceaccount:team:robot'] };
    expect(actAs(robot).groups).toEqual([
      'system:serviceaccounts',
      'system:serviceaccounts:team',
      'system:authenticated',
    ]);
    expect(() => actAs({ ...robot, 'impersonate-group': ['system:masters'] })).toThrow(
      'cannot impersonate resource "groups"',
    );
  });
});
