// Resources inside a custom resource (`x-kubernetes-embedded-resource`).
import type { Field } from '../../kube/field.ts';
import { isObject } from '../../kube/json.ts';
import { dns1035LabelProblems } from '../../kube/names.ts';
import type { ObjectMeta } from '../../kube/types.ts';
import type { Place } from '../../schema/custom/walk.ts';
import { checkObjectMeta, pathSegmentName } from '../validation/meta.ts';

export function checkKindName(kind: string, at: Field): void {
  const problems = dns1035LabelProblems(kind.toLowerCase());
  if (problems.length > 0) at.invalid(kind, `may have mixed case, but should otherwise match: ${problems.join()}`);
}

function checkApiVersion(apiVersion: string, at: Field): void {
  if (apiVersion.split('/').length > 2) at.invalid(apiVersion, `unexpected GroupVersion string: ${apiVersion}`);
}

export function checkEmbedded({ value, at }: Place): void {
  if (!isObject(value)) return;
  for (const [key, check] of Object.entries({ apiVersion: checkApiVersion, kind: checkKindName })) {
    const text = value[key];
    if (text === undefined) at.child(key).required();
    else if (typeof text !== 'string') at.child(key).invalid(text, 'must be a string');
    else if (text === '') at.child(key).invalid(text, 'must not be empty');
    else check(text, at.child(key));
  }
  if (!isObject(value.metadata)) return;
  // Unlike a stored object, it needs no name.
  const metadata: ObjectMeta = { name: 'unnamed', ...value.metadata };
  checkObjectMeta(metadata, at.child('metadata'), Boolean(metadata.namespace), pathSegmentName);
}
