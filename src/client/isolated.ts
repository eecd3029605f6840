import { parseJson } from '../schema/json.ts';
import type { Connection } from './connection.ts';

const copy = (value: unknown): unknown => (value === undefined ? undefined : parseJson(JSON.stringify(value)));

/**
 * Copies whatever passes in either direction, as a wire would. Users' code may change the objects that it sends and
 * receives, or call the API from a listener, and neither may reach into the store.
 */
export function isolated(connection: Connection): Connection {
  return {
    call: async (call) => copy(await connection.call({ ...call, body: copy(call.body) })),
    watch: async (call, listener) => {
      let stopped = false;
      const later = (deliver: () => void): void => queueMicrotask(() => stopped || deliver());
      const watch = await connection.watch(call, {
        event: ({ type, object }) => later(() => listener.event({ type, object: copy(object) })),
        end: (error) => later(() => listener.end(error)),
      });
      return {
        stop: () => {
          stopped = true;
          watch.stop();
        },
      };
    },
    read: async (path) => copy(await connection.read(path)),
    close: () => connection.close(),
  };
}
