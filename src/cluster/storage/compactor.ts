// Without this, a quiet kind would go on filling its history for days, and memory would grow all that time.
import type { Clock } from '../../clock/clock.ts';
import { ETCD_CLIENT_KEYS } from '../../registry/keys.ts';
import type { LocalStore } from '../../store/store.ts';

/** As often as kube-apiserver compacts etcd. */
const PERIOD_MS = 5 * 60_000;
/** As many as the real watch cache holds at its smallest, whatever their age. */
const CHANGES_KEPT = 100;

/** Forgets changes once they are five to ten minutes old. Commits drive it, so an idle cluster needs no timer. */
export function compactAsTimePasses<V>(store: LocalStore<V>, clock: Pick<Clock, 'now'>): () => void {
  let last = { time: clock.now(), revision: store.revision };
  return store.subscribe(() => {
    const time = clock.now();
    if (time - last.time < PERIOD_MS) return;
    for (const collection of store.collections()) {
      if (collection.name !== ETCD_CLIENT_KEYS) collection.compact(last.revision, CHANGES_KEPT);
    }
    last = { time, revision: store.revision };
  });
}
