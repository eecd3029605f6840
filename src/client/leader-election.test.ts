import { expect, test } from 'vitest';
import { startCluster } from '../cluster/start.ts';
import type { VirtualClock } from '../clock/virtual.ts';
import { Client } from './client.ts';
import { runLeaderElection } from './leader-election.ts';

test('a leader that is cut off stops before another starts', async ({ onTestFinished }) => {
  const cluster = await startCluster({ clock: 'virtual', apiOnly: true });
  onTestFinished(() => cluster.lifetime.end());
  const clock = cluster.clock as VirtualClock;
  const began = clock.now();
  const log: string[] = [];
  const cutOff = new Set<string>();
  const signal = cluster.lifetime.signal();
  for (const identity of ['a', 'b']) {
    const { connection } = cluster.client;
    const client = new Client(
      Object.create(connection, {
        call: {
          value: (call: never) =>
            cutOff.has(identity) ? Promise.reject(new Error('no route')) : connection.call(call),
        },
      }),
    );
    const note = (what: string) => void log.push(`${identity} ${what} at ${(clock.now() - began) / 1000}`);
    const lead = (term: AbortSignal) => {
      note('leads');
      term.addEventListener('abort', () => note('stops'));
    };
    void runLeaderElection(
      { client, clock, logger: cluster.logger, signal },
      { lease: { namespace: 'default', name: 'lead' }, identity, lead },
    );
    await clock.advance(1000);
  }
  await clock.advance(58_000);
  cutOff.add('a');
  await clock.advance(60_000);
  expect(log).toEqual(['a leads at 0', 'a stops at 70', 'b leads at 77']);
});
