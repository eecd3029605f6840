import { messageOf } from '../../../kube/errors.ts';
import type { Field } from '../../../kube/field.ts';
import { isObject, omit, own, withDefaults } from '../../../kube/json.ts';
import { configMapKeyProblems } from '../../../kube/names.ts';
import { Secret } from '../../../kube/types.ts';
import { parseJson } from '../../../schema/json.ts';
import { ageColumn, nameColumn } from '../../columns.ts';
import { defineKind, type Strategy } from '../../strategy.ts';
import { checkImmutable } from '../../validation/meta.ts';
import { keyPairProblem } from './key-pairs.ts';
import { checkFrozen, keyCount, MAX_PAYLOAD_BYTES } from './payloads.ts';

const ACCOUNT_ANNOTATION = 'kubernetes.io/service-account.name';
const TLS = 'kubernetes.io/tls';

const decoded = (value: string | undefined): string => Buffer.from(value ?? '', 'base64').toString();

function mergeStringData(secret: Secret): Secret {
  if (secret.stringData === undefined) return secret;
  const encoded = Object.entries(secret.stringData).map(([key, text]) => [key, Buffer.from(text).toString('base64')]);
  return { ...omit(secret, 'stringData'), data: { ...secret.data, ...Object.fromEntries(encoded) } };
}

function jsonObjectProblem(text: string): string | undefined {
  try {
    const value = parseJson(text);
    if (value === null || isObject(value)) return undefined;
    const found = Array.isArray(value) ? 'array' : (typeof value).replace('boolean', 'bool');
    return `json: cannot unmarshal ${found} into Go value of type map[string]interface {}`;
  } catch (error) {
    return messageOf(error);
  }
}

function checkRegistryConfig(value: string | undefined, at: Field): void {
  if (value === undefined) return at.required();
  const problem = jsonObjectProblem(decoded(value));
  if (problem !== undefined) at.invalid('<secret contents redacted>', problem);
}

function checkContents({ type, metadata, data }: Secret, root: Field): void {
  const at = root.child('data');
  const lacks = (key: string): boolean => own(data, key) === undefined;
  switch (type) {
    case 'kubernetes.io/service-account-token':
      if (!own(metadata.annotations, ACCOUNT_ANNOTATION)) {
        root.child('metadata').child('annotations').index(ACCOUNT_ANNOTATION).required();
      }
      break;
    case 'kubernetes.io/dockercfg':
      return checkRegistryConfig(own(data, '.dockercfg'), at.index('.dockercfg'));
    case 'kubernetes.io/dockerconfigjson':
      return checkRegistryConfig(own(data, '.dockerconfigjson'), at.index('.dockerconfigjson'));
    case 'kubernetes.io/basic-auth':
      if (['username', 'password'].every(lacks)) for (const key of ['username', 'password']) at.index(key).required();
      break;
    case 'kubernetes.io/ssh-auth':
      if (!own(data, 'ssh-privatekey')) at.index('ssh-privatekey').required();
      break;
    case TLS:
      for (const key of ['tls.crt', 'tls.key'].filter(lacks)) at.index(key).required();
  }
}

function validate(secret: Secret, at: Field): void {
  let bytes = 0;
  for (const [key, value] of Object.entries(secret.data ?? {})) {
    at.child('data').index(key).invalidIf(key, configMapKeyProblems(key));
    bytes += Buffer.byteLength(value ?? '', 'base64');
  }
  if (bytes > MAX_PAYLOAD_BYTES) at.child('data').tooLong(MAX_PAYLOAD_BYTES);
  checkContents(secret, at);
}

export const secrets: Strategy<Secret> = defineKind(Secret, {
  setDefaults: (secret) => withDefaults(mergeStringData(secret), { type: 'Opaque' }),
  validate,
  validateUpdate(secret, old, at) {
    checkImmutable(secret.type, old.type, at.child('type'));
    checkFrozen(secret, old, ['data'], at);
    validate(secret, at);
  },
  *warnings({ type, data }) {
    const problem = type === TLS && keyPairProblem(decoded(own(data, 'tls.crt')), decoded(own(data, 'tls.key')));
    if (problem) yield problem;
  },
  fields: { type: ({ type }) => type ?? '' },
  columns: [
    nameColumn,
    { name: 'Type', cell: ({ type }) => type },
    { name: 'Data', cell: ({ data }) => keyCount(data) },
    ageColumn,
  ],
});
