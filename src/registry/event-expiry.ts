// The API server forgets an Event an hour after its last write, whether or not any controller runs.
import { messageOf } from '../kube/errors.ts';
import { hours, minutes } from '../kube/time.ts';
import { Event, type KubeObject } from '../kube/types.ts';
import type { Write } from '../store/store.ts';
import type { Services } from './context.ts';
import { collectionOf } from './keys.ts';

const TIME_TO_LIVE = hours(1);
/** The Events of one such period share a timer, as they share an etcd lease in the real server. */
const COHORT_PERIOD = minutes(1);
/** Below etcd's limit on the operations of a transaction. */
const BATCH_SIZE = 100;

interface Cohort {
  readonly closesAt: number;
  readonly keys: string[];
  /** An Event that was written after this revision belongs to a later cohort. */
  revision: number;
}

/** Events that are already stored get a full hour from now. */
export function expireEvents({ store, clock, logger }: Services): void {
  const events = store.collection(collectionOf(Event));
  let open: Cohort | undefined;

  async function expire({ keys, revision }: Cohort): Promise<void> {
    const deletionOf = (key: string): Write<KubeObject> | never[] => {
      const expect = events.get(key)?.modRevision ?? Infinity;
      return expect <= revision ? { collection: events.name, key, value: undefined, expect } : [];
    };
    while (keys.length > 0 && !clock.stopped) {
      const writes = [...new Set(keys.slice(-BATCH_SIZE))].flatMap(deletionOf);
      const done = writes.length === 0 || (await store.commit(writes)).committed;
      if (done) keys.splice(-BATCH_SIZE);
      await clock.turn();
    }
  }

  function expireAt(time: number, cohort: Cohort): void {
    const retry = (error: unknown): void => {
      logger.debug(`cannot expire Events: ${messageOf(error)}`);
      expireAt(clock.now() + COHORT_PERIOD, cohort);
    };
    clock.at(time, () => void clock.track(expire(cohort)).catch(retry));
  }

  function note(key: string, revision: number): void {
    if (open === undefined || clock.now() >= open.closesAt) {
      open = { closesAt: clock.now() + COHORT_PERIOD, keys: [], revision };
      expireAt(open.closesAt + TIME_TO_LIVE, open);
    }
    open.keys.push(key);
    open.revision = revision;
  }

  if (events.size > 0) {
    // Their keys are listed only when the time comes, since a fork should not pay for them.
    const { revision } = store;
    clock.after(COHORT_PERIOD + TIME_TO_LIVE, () => {
      const keys = Array.from(events.view().range(), ({ key }) => key);
      expireAt(clock.now(), { closesAt: 0, keys, revision });
    });
  }
  events.subscribe(({ key, entry, revision }) => entry && note(key, revision));
}
