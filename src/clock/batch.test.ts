import { expect, test } from 'vitest';
import { VirtualClock } from './virtual.ts';

function clockWith(leisure?: number) {
  const clock = new VirtualClock({ startTime: 0, leisure });
  const done: number[] = [];
  return { clock, done, add: () => void clock.atLeisure(async () => void done.push(clock.now())) };
}

test('work that may wait starts at once, unless the clock is set up otherwise', () => {
  const { done, add } = clockWith();
  add();
  expect(done).toEqual([0]);
});

test('work waits no longer than it may, counted from the first piece', async () => {
  const { clock, done, add } = clockWith(1000);
  add();
  await clock.advance(999);
  add();
  expect(done).toEqual([]);
  await clock.advance(5000);
  expect(done).toEqual([1000, 1000]);
});

test('a full batch does not wait, and none of the work is lost or repeated', async () => {
  const { clock, done, add } = clockWith(1000);
  for (let i = 0; i < 300; i++) add();
  await clock.advance(5000);
  expect(done).toEqual([...Array(256).fill(0), ...Array(44).fill(1000)]);
});
