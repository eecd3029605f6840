import type { Field } from '../../../kube/field.ts';
import { configMapKeyProblems, dnsSubdomainProblems, envVarNameProblems } from '../../../kube/names.ts';
import type { EnvFromSource, EnvVar, EnvVarSource } from '../../../kube/types.ts';
import { dnsSubdomainName } from '../../validation/meta.ts';
import { checkIfSet, checkRequiredName } from './checks.ts';
import { checkFieldRef, checkResourceRef } from './downward-api.ts';

const ONE_AT_A_TIME = 'may not have more than one field specified at a time';

function checkKeyRef({ name = '', key }: { readonly name?: string; readonly key: string }, at: Field): void {
  at.child('name').invalidIf(name, dnsSubdomainProblems(name));
  checkRequiredName(key, configMapKeyProblems, at.child('key'));
}

function checkValueFrom(source: EnvVarSource, hasValue: boolean, at: Field): void {
  checkIfSet(source, 'fieldRef', at, (selector, here) => checkFieldRef(selector, 'env', here));
  checkIfSet(source, 'resourceFieldRef', at, (selector, here) => checkResourceRef(selector, 'env', here));
  checkIfSet(source, 'configMapKeyRef', at, checkKeyRef);
  checkIfSet(source, 'secretKeyRef', at, checkKeyRef);
  const count = Object.keys(source).length;
  if (count === 0)
    at.invalid('', 'must specify one of: `fieldRef`, `resourceFieldRef`, `configMapKeyRef` or `secretKeyRef`');
  else if (hasValue) at.invalid('', 'may not be specified when `value` is not empty');
  else if (count > 1) at.invalid('', ONE_AT_A_TIME);
}

export function checkEnvVar({ name, value, valueFrom }: EnvVar, at: Field): void {
  checkRequiredName(name, envVarNameProblems, at.child('name'));
  if (valueFrom) checkValueFrom(valueFrom, value !== undefined, at.child('valueFrom'));
}

function checkSourceRef({ name }: { readonly name?: string }, at: Field): void {
  checkRequiredName(name, (text) => dnsSubdomainName(text, true), at.child('name'));
}

/** `at` is the list. */
export function checkEnvFrom(sources: readonly EnvFromSource[], at: Field): void {
  for (const [i, source] of sources.entries()) {
    const { prefix, configMapRef, secretRef } = source;
    if (prefix) at.index(i).child('prefix').invalidIf(prefix, envVarNameProblems(prefix));
    checkIfSet(source, 'configMapRef', at.index(i), checkSourceRef);
    checkIfSet(source, 'secretRef', at.index(i), checkSourceRef);
    if (!configMapRef && !secretRef) at.invalid('', 'must specify one of: `configMapRef` or `secretRef`');
    else if (configMapRef && secretRef) at.invalid('', ONE_AT_A_TIME);
  }
}
