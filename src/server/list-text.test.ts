import { expect, test } from 'vitest';
import type { KubeObject } from '../kube/types.ts';
import { uncachedPiecesOf } from './list-text.ts';

test.for([0, 1, 5000])('the pieces of a huge list of %i items join up to its JSON', (count) => {
  const bare = Array.from({ length: count }, (_, at) => ({
    metadata: { name: `é-${at}` },
    data: { text: 'x'.repeat(200) },
  }));
  const items = bare.map((item) => ({ kind: 'ConfigMap', apiVersion: 'v1', ...item })) as unknown as KubeObject[];
  const pieces = [...uncachedPiecesOf({ kind: 'ConfigMapList' }, items, false)];
  expect(JSON.parse(pieces.map(({ bytes }) => bytes).join(''))).toEqual({ kind: 'ConfigMapList', items: bare });
  expect(pieces.findIndex(({ isLast }) => isLast)).toBe(pieces.length - 1);
});
