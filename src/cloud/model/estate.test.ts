import { expect, test } from 'vitest';
import { VirtualClock } from '../../clock/virtual.ts';
import { SILENT } from '../../kube/logger.ts';
import { seconds } from '../../kube/time.ts';
import { Estate } from './estate.ts';

test('a change that could not be finished when it was due is finished later', async () => {
  const clock = new VirtualClock();
  let diskIsFull = false;
  const realise = async () => {
    if (diskIsFull) throw new Error('no space left');
  };
  const estate = new Estate({ resources: new Map(), clock, logger: SILENT, delay: seconds(30), realise });
  await estate.transact((inventory) => inventory.begin({ path: 'a/b', name: 'b', document: {} }, 'creating'));
  diskIsFull = true;
  await clock.advance(seconds(40));
  expect(estate.resources.get('a/b').change).toBeDefined();

  diskIsFull = false;
  await clock.advance(seconds(10));
  expect(estate.resources.get('a/b').change).toBeUndefined();
});
