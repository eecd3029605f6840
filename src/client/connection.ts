import type { ResourceCall, Watch, WatchListener } from '../kube/request.ts';

/** The way to an API server, in this process or over HTTPS. Refusals are thrown as `StatusError`. */
export interface Connection {
  /** Any verb but `watch`. The items of a list carry their `apiVersion` and `kind`. */
  call(call: ResourceCall): Promise<unknown>;
  /** Resolves once the server has accepted the watch. Events may arrive before that. */
  watch(call: ResourceCall, listener: WatchListener<unknown>): Promise<Watch>;
  /** The JSON at a path that is not a resource, such as `/apis` or `/version`. */
  read(path: string): Promise<unknown>;
  /** Ends every watch and socket. */
  close(): void;
}
