import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import { expect, test } from 'vitest';
import type { Context } from '../../../test/support/commands.ts';
import { startEtcd } from '../../../test/support/etcd.ts';
import { contentOf, openEtcdStore, put, remove, THINGS } from '../../../test/support/stores.ts';
import { EtcdClient } from './client.ts';

/** A link to etcd that breaks when it carries a marked write: before passing it on, after, or with the write kept for later. */
async function faultyLink(context: Context, target: string) {
  const sockets = new Set<Socket>();
  const link = {
    url: '',
    down: false,
    fault: '',
    deliverLate: () => {},
    cut: () => sockets.forEach((socket) => socket.destroy()),
  };
  const server = createServer((near) => {
    if (link.down) return void near.destroy();
    const far = connect(Number(new URL(target).port), '127.0.0.1');
    const held: Buffer[] = [];
    for (const socket of [near, far]) sockets.add(socket.on('error', () => {}));
    far.on('data', (bytes) => held.length > 0 || near.write(bytes));
    near.on('data', (bytes: Buffer) => {
      const fault = bytes.includes('marked') ? link.fault : '';
      if (held.length > 0 || fault) held.push(bytes);
      else far.write(bytes);
      if (!fault) return;
      link.fault = '';
      link.deliverLate = () => void far.write(Buffer.concat(held));
      if (fault === 'answer lost') link.deliverLate();
      near.destroy();
    });
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  context.onTestFinished(() => {
    server.close();
    link.cut();
  });
  link.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return link;
}

test('a commit whose request or answer is lost, or arrives late, is made exactly once', async (context) => {
  const etcd = await startEtcd(context);
  const link = await faultyLink(context, etcd);
  const store = await openEtcdStore(context, [link.url]);
  for (const fault of ['request lost', 'answer lost', 'request late']) {
    link.fault = fault;
    expect(await store.commit([put(fault, 'marked')])).toMatchObject({ committed: true });
    expect(link.fault).toBe('');
    if (fault === 'request late') link.deliverLate();
  }
  const other = await openEtcdStore(context, [etcd]);
  await other.commit([put('last', '')]);
  expect([...other.collection(THINGS).view().range()].map(({ version }) => version)).toEqual([1, 1, 1, 1]);
});

test('without etcd, reads and writes fail; with it back, the cache catches up even across a compaction', async (context) => {
  const etcd = await startEtcd(context);
  const link = await faultyLink(context, etcd);
  const [store, other] = [
    await openEtcdStore(context, [link.url], { patience: 300 }),
    await openEtcdStore(context, [etcd]),
  ];
  await other.commit([put('gone', '1'), put('changed', '1'), put('reborn', '1')]);
  await store.catchUp();
  expect(contentOf(store)).toEqual(contentOf(other));
  const before = store.revision;

  link.down = true;
  link.cut();
  await expect(store.catchUp()).rejects.toMatchObject({ code: 503 });
  await expect(store.commit([put('a', '1')])).rejects.toMatchObject({ code: 504 });
  await other.commit([remove('gone'), remove('reborn')]);
  await other.commit([put('changed', '2'), put('reborn', '2'), put('new', '1')]);
  const client = new EtcdClient({ endpoints: [new URL(etcd)] });
  await client.call('compact', { revision: other.revision }).finally(() => client.close());

  link.down = false;
  await expect.poll(() => contentOf(store)).toEqual({ changed: '2', new: '1', reborn: '2' });
  expect(store.revision).toBe(other.revision);
  expect(store.collection(THINGS).get('reborn')).toEqual(other.collection(THINGS).get('reborn'));
  expect(store.collection(THINGS).changesSince(before, 10)).toBeUndefined();
});
