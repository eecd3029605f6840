import { expect, test } from 'vitest';
import { VirtualClock } from '../clock/virtual.ts';
import { tooManyRequests } from '../kube/errors.ts';
import { SILENT } from '../kube/logger.ts';
import { WorkQueue } from './work-queue.ts';

test('a key whose reconciler throws holds up no other, is reported once, and is retried until it passes', async () => {
  const clock = new VirtualClock();
  const done: string[] = [];
  const errors: string[] = [];
  let isBroken = true;
  const queue = new WorkQueue({
    name: 'widgets',
    clock,
    logger: { ...SILENT, error: (message) => void errors.push(message) },
    workers: 1,
    process(key) {
      if (key === 'bad' && isBroken) throw new TypeError('no such field');
      done.push(key);
    },
  });
  for (const key of ['bad', 'first', 'second']) queue.add(key);
  queue.start();
  await clock.advance(60_000);
  expect(done).toEqual(['first', 'second']);
  expect(errors).toEqual(['widgets will retry bad: no such field']);

  isBroken = false;
  await clock.advance(120_000);
  expect(done).toEqual(['first', 'second', 'bad']);
});

test('a refusal that says when to come back is not retried sooner', async () => {
  const clock = new VirtualClock({ startTime: 0 });
  const times: number[] = [];
  const process = () => {
    times.push(clock.now());
    throw tooManyRequests('busy', 10);
  };
  const queue = new WorkQueue({ name: 'widgets', clock, logger: SILENT, process });
  queue.add('key');
  queue.start();
  await clock.advance(25_000);
  expect(times).toEqual([0, 10_000, 20_000]);
});
