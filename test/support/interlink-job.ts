// A pod at the test site: each container's command runs as a process, in a folder that holds its mounts.
import { type ChildProcess, spawn } from 'node:child_process';
import { EventEmitter, once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

export class SiteJob {
  readonly id: string;
  readonly pod: any;
  readonly #folder: string;
  readonly #states = new Map<string, object>();
  readonly #output = new Map<string, string>();
  readonly #processes = new Map<string, ChildProcess>();
  readonly #events = new EventEmitter();
  #cancelled = false;

  /** `filesOf` gives a volume's contents by path. */
  constructor(id: string, pod: any, folder: string, filesOf: (volume: any) => Record<string, string | Buffer>) {
    this.id = id;
    this.pod = pod;
    this.#folder = folder;
    const { initContainers = [], containers, volumes = [] } = pod.spec;
    mkdirSync(folder, { recursive: true });
    for (const { name, mountPath } of [...initContainers, ...containers].flatMap((each) => each.volumeMounts ?? [])) {
      for (const [path, content] of Object.entries(filesOf(volumes.find((each: any) => each.name === name)))) {
        mkdirSync(dirname(join(folder, mountPath, path)), { recursive: true });
        writeFileSync(join(folder, mountPath, path), content);
      }
    }
    void this.#runAll(initContainers, containers);
  }

  get isRunning(): boolean {
    return this.#processes.size > 0;
  }

  statuses(containers: readonly { name: string }[] = []): object[] {
    return containers.map(({ name }) => ({ name, state: this.#states.get(name) ?? { waiting: { reason: 'Queued' } } }));
  }

  async *logs(name: string, { Follow, Tail }: { Follow: boolean; Tail: number }): AsyncGenerator<string> {
    let sent = this.#output.get(name) ?? '';
    yield sent
      .split(/(?<=\n)/)
      .slice(-Tail)
      .join('');
    for (;;) {
      const output = this.#output.get(name) ?? '';
      const news = output.slice(sent.length);
      sent = output;
      if (news) yield news;
      else if (Follow && this.#processes.has(name)) await once(this.#events, 'change');
      else return;
    }
  }

  /** Closes the containers' standard input, which lets a `read` end. */
  release(): void {
    for (const child of this.#processes.values()) child.stdin?.end();
  }

  cancel(): void {
    this.#cancelled = true;
    for (const child of this.#processes.values()) child.kill('SIGKILL');
  }

  async #runAll(initContainers: any[], containers: any[]): Promise<void> {
    for (const container of initContainers) if ((await this.#run(container)) !== 0 || this.#cancelled) return;
    await Promise.all(containers.map((container) => this.#run(container)));
  }

  async #run({ name, command, args = [], env = [] }: any): Promise<number> {
    const variables = Object.fromEntries(env.map((each: any) => [each.name, each.value]));
    const [program, ...words] = [...command, ...args];
    const child = spawn(program, words, { cwd: this.#folder, env: { PATH: process.env.PATH, ...variables } });
    this.#processes.set(name, child);
    this.#states.set(name, { running: { startedAt: new Date().toISOString() } });
    for (const stream of [child.stdout, child.stderr]) {
      stream.setEncoding('utf8').on('data', (text: string) => {
        this.#output.set(name, (this.#output.get(name) ?? '') + text);
        this.#events.emit('change');
      });
    }
    const exitCode = (await once(child, 'close'))[0] ?? 137;
    this.#processes.delete(name);
    this.#states.set(name, { terminated: { exitCode } });
    this.#events.emit('change');
    return exitCode;
  }
}
