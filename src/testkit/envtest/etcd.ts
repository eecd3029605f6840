// envtest asks only that etcd stay alive and healthy. Our kube-apiserver keeps its objects in its own memory.
import { mkdir, readdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { messageOf, UsageError } from '../../kube/errors.ts';
import type { Logger } from '../../kube/logger.ts';
import type { Exchange } from '../../transport/exchange.ts';
import { listen } from '../../transport/listen.ts';
import type { Program } from './program.ts';

const NO_DATA = "kubetwin's etcd keeps no data, so every start gives an empty cluster";

function addressOf(text: string): { host: string; port: number } {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url?.protocol !== 'http:') throw new UsageError(`--listen-client-urls: "${text}" is not an http:// URL`);
  return { host: url.hostname.replace(/^\[|\]$/g, ''), port: Number(url.port || 80) };
}

function answer(exchange: Exchange): void {
  if (/^\/health(\?|$)/.test(exchange.url)) {
    exchange.respond(200, { 'content-type': 'application/json' }, '{"health":"true","reason":""}');
  } else {
    exchange.respond(404, { 'content-type': 'text/plain' }, "kubetwin's etcd serves only /health\n");
  }
}

/** Leaves a note, by which a later start knows that someone expects to find data. */
async function noteUse(directory: string, logger: Logger): Promise<void> {
  try {
    await mkdir(directory, { recursive: true });
    if ((await readdir(directory)).length > 0) logger.warn(`--data-dir ${directory} was used before, but ${NO_DATA}`);
    else await writeFile(join(directory, 'kubetwin.txt'), `${NO_DATA}.\n`);
  } catch (error) {
    throw new UsageError(`--data-dir: cannot use ${directory}: ${messageOf(error)}`);
  }
}

export const etcd: Program = {
  version: 'etcd of kubetwin',
  help: `Stands in for etcd under envtest. It serves /health, and keeps no data.

  --listen-client-urls URLS
  --data-dir DIRECTORY
`,
  async start(flags, { logger, lifetime }) {
    flags.accept('advertise-client-urls', 'listen-peer-urls', 'unsafe-no-fsync');
    const directory = flags.text('data-dir');
    if (directory !== undefined) await noteUse(directory, logger);
    const urls = flags.list('listen-client-urls');
    if (urls.length === 0) throw new UsageError('--listen-client-urls is required');
    for (const address of urls.map(addressOf)) {
      const listener = await listen({ ...address, onRequest: answer });
      lifetime.defer(() => listener.close());
    }
  },
};
