import type { Clock, Timer } from '../../clock/clock.ts';
import { messageOf } from '../../kube/errors.ts';
import type { Logger } from '../../kube/logger.ts';
import { seconds } from '../../kube/time.ts';

/** Long enough that a run of deletions costs one collection. */
const QUIET_PERIOD = seconds(2);

/** Of the ways to ask V8 for a collection, this is the one that needs no flag and also shrinks the heap. */
async function collectGarbage(): Promise<void> {
  const session = new (await import('node:inspector/promises')).Session();
  session.connect();
  try {
    await session.post('HeapProfiler.collectGarbage');
  } finally {
    session.disconnect();
  }
}

/** V8 collects only when it needs room, so an idle process would hold a deleted cluster's memory for ever. */
export function memoryReleaser(clock: Clock, logger: Logger): () => void {
  let timer: Timer | undefined;
  return () => {
    timer?.cancel();
    timer = clock.after(QUIET_PERIOD, () => {
      collectGarbage().catch((error: unknown) => logger.debug(`cannot release memory: ${messageOf(error)}`));
    });
  };
}
