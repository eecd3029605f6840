import { expect, test } from 'vitest';
import { Buffers } from './buffers.ts';

test('unread answers past the limit break off the client that has waited longest, and none that reads', () => {
  const brokenOff: string[] = [];
  const client = (name: string) => ({ destroy: () => void brokenOff.push(name), onClose: () => {} });
  const [reading, stalled, later] = [client('reading'), client('stalled'), client('later')];
  const buffers = new Buffers(100);
  buffers.holdAnswer(reading, 30);
  buffers.holdAnswer(stalled, 30);
  buffers.holdAnswer(later, 30);
  buffers.read(reading);
  buffers.holdAnswer(reading, 40);
  expect(brokenOff).toEqual([]);
  buffers.read(reading);
  buffers.holdAnswer(reading, 50);
  expect(brokenOff).toEqual(['stalled']);
});
