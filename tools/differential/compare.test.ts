import { expect, test } from 'vitest';
import type { Answer } from '../parity/normalise.ts';
import { compare } from './compare.ts';

const accepted = (body: object, warnings?: string[]): Answer => ({ request: '', status: 201, body, warnings });
const refused = (...causes: object[]): Answer => ({ request: '', status: 422, body: { details: { causes } } });
const cause = (field: string, message = 'Required value') => ({ field, reason: 'FieldValueRequired', message });
const found = (expected: Answer, actual?: Answer) =>
  compare(expected, actual).map(({ aspect, title }) => `${aspect}: ${title}`);

test('accepting what the reference refuses is named after the cause, wherever the field lies', () => {
  for (const field of ['spec.containers[0].image', 'spec.template.spec.containers[2].image']) {
    expect(found(refused(cause(field)), accepted({}))).toEqual([
      'verdict: 201 for 422: containers.image FieldValueRequired',
    ]);
  }
});

test('a missing default, field ownership and warnings are told apart', () => {
  const expected = accepted({ metadata: { managedFields: [{ manager: 'a' }] }, spec: { replicas: 1 } }, [
    '299 - "old"',
  ]);
  const actual = accepted({ metadata: { managedFields: [{ manager: 'b' }] }, spec: {} });
  expect(found(expected, actual)).toEqual([
    'managedFields: managedFields.manager',
    'result: spec.replicas',
    'warnings: missing old',
  ]);
});

test('causes match in any order, and a reworded one is not a missing one', () => {
  expect(found(refused(cause('a'), cause('b')), refused(cause('c'), cause('a', 'other words')))).toEqual([
    'messages: a FieldValueRequired',
    'causes: missing b FieldValueRequired',
    'causes: extra c FieldValueRequired',
  ]);
});

test('no answer is a disagreement', () => {
  expect(found(accepted({}))).toEqual(['verdict: no answer']);
});
