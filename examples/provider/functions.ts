// A provider whose containers are JavaScript functions, chosen by the image's name.
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { type ContainerProvider, type ContainerRun, type RunningContainer, startNode } from 'kubetwin/node';

interface Process {
  readonly env: ReadonlyMap<string, string>;
  readonly signal: AbortSignal;
  readonly print: (line: string) => void;
}

const IMAGES = new Map<string, (process: Process) => Promise<void>>([
  ['greeter', async ({ env, print }) => print(`Hello, ${env.get('NAME') ?? 'world'}!`)],
  [
    'ticker',
    async ({ print, signal }) => {
      for (let tick = 1; !signal.aborted; tick++) {
        print(`tick ${tick}`);
        await sleep(1000, undefined, { signal }).catch(() => {});
      }
    },
  ],
]);

/** By pod uid, then by container id. */
const output = new Map<string, Map<string, string[]>>();

const provider: ContainerProvider = {
  runtime: 'functions://1',

  pullImage(_pod, { image = '' }) {
    if (!IMAGES.has(image)) throw new Error(`there is no function "${image}"`);
    return { downloaded: false };
  },

  startContainer(run: ContainerRun): RunningContainer {
    const { managed, container, restartCount } = run;
    const { uid } = managed.pod.metadata;
    const id = `functions://${uid}-${container.name}-${restartCount}`;
    const lines: string[] = [];
    output.set(uid, (output.get(uid) ?? new Map()).set(id, lines));
    const stopping = new AbortController();
    const print = (line: string): void => void lines.push(`${line}\n`);

    IMAGES.get(container.image ?? '')?.({
      env: managed.invocation(container).env,
      signal: stopping.signal,
      print,
    }).then(
      () => run.exited({ exitCode: 0 }),
      (error: Error) => run.exited({ exitCode: 1, message: error.message }),
    );
    return { id, stop: () => stopping.abort(), release: () => stopping.abort() };
  },

  removePod: ({ pod }) => void output.delete(pod.metadata.uid),

  async *logs({ pod, id }, { tailLines = Infinity }) {
    const lines = output.get(pod.metadata.uid)?.get(id) ?? [];
    yield* lines.slice(Math.max(0, lines.length - tailLines));
  },

  async exec(_target, [program, ...words], { stdout }) {
    if (program !== 'echo') throw new Error('the only program here is echo');
    stdout?.write(`${words.join(' ')}\n`);
    return 0;
  },
};

const node = startNode({
  name: 'functions',
  provider,
  taints: [{ key: 'example.com/functions', effect: 'NoSchedule' }],
});
await node.ready;
console.log('The node is ready.');
await Promise.race([node.done, once(process, 'SIGINT'), once(process, 'SIGTERM')]);
await node.stop({ remove: true });
