import type { Api } from '../api/api.ts';
import type { ResourceCall, User, Watch, WatchListener } from '../kube/request.ts';
import type { Answer, Caller } from '../registry/request.ts';
import type { Connection } from './connection.ts';

const bodyOf = ({ body }: Answer): object => body;

/** The API without the wire. What it returns are the store's own objects, and what it is given may become them. */
export class InProcessConnection implements Connection {
  readonly #api: Api;
  readonly #caller: Caller;
  readonly #watches = new Set<Watch>();

  constructor(api: Api, user: User, { isComponent = false } = {}) {
    this.#api = api;
    this.#caller = { user, isComponent };
  }

  call(call: ResourceCall): Promise<unknown> {
    return this.#api.call(call, this.#caller).then(bodyOf);
  }

  async watch(call: ResourceCall, listener: WatchListener<unknown>): Promise<Watch> {
    let watcher: Watch | undefined;
    const watch: Watch = {
      stop: () => {
        this.#watches.delete(watch);
        watcher?.stop();
      },
    };
    this.#watches.add(watch);
    try {
      watcher = await this.#api.watch(call, this.#caller, {
        event: listener.event.bind(listener),
        end: (error) => {
          if (this.#watches.delete(watch)) listener.end(error);
        },
      });
    } finally {
      if (watcher === undefined || !this.#watches.has(watch)) watch.stop();
    }
    return watch;
  }

  async read(path: string): Promise<unknown> {
    return this.#api.read(path, this.#caller.user);
  }

  close(): void {
    for (const watch of this.#watches) watch.stop();
  }
}
