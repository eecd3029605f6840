import type { Field } from '../../../kube/field.ts';
import { own } from '../../../kube/json.ts';
import { configMapKeyProblems } from '../../../kube/names.ts';
import { ConfigMap } from '../../../kube/types.ts';
import { ageColumn, nameColumn } from '../../columns.ts';
import { defineKind, type Strategy } from '../../strategy.ts';
import { checkFrozen, keyCount, MAX_PAYLOAD_BYTES } from './payloads.ts';

function validate({ data = {}, binaryData = {} }: ConfigMap, at: Field): void {
  let bytes = 0;
  for (const [key, value] of Object.entries(data)) {
    const here = at.child('data').index(key);
    here.invalidIf(key, configMapKeyProblems(key));
    if (own(binaryData, key) !== undefined) here.invalid(key, 'duplicate of key present in binaryData');
    bytes += Buffer.byteLength(value);
  }
  for (const [key, value] of Object.entries(binaryData)) {
    at.child('binaryData').index(key).invalidIf(key, configMapKeyProblems(key));
    bytes += Buffer.byteLength(value ?? '', 'base64');
  }
  if (bytes > MAX_PAYLOAD_BYTES) at.index('').tooLong(MAX_PAYLOAD_BYTES);
}

export const configMaps: Strategy<ConfigMap> = defineKind(ConfigMap, {
  validate,
  validateUpdate(configMap, old, at) {
    checkFrozen(configMap, old, ['data', 'binaryData'], at);
    validate(configMap, at);
  },
  columns: [
    nameColumn,
    { name: 'Data', cell: ({ data, binaryData }) => keyCount(data) + keyCount(binaryData) },
    ageColumn,
  ],
});
