import { own } from '../../kube/json.ts';
import { parseDuration, seconds } from '../../kube/time.ts';
import type { Pod } from '../../kube/types.ts';
import type { Behaviour } from '../../node/providers/simulated/behaviour.ts';
import { podHash } from '../format/hashes.ts';
import { KNOWN_TEMPLATE_PATHS } from '../format/tracer-config.ts';
import { entryOf, type Run, splitId, type Trace } from '../trace.ts';

/** On each replayed pod that can finish: the id of the trace's object that it comes from. */
export const ORIGIN_ANNOTATION = 'kubetwin.dev/trace-object';
export const RUN_FOR_ANNOTATION = 'kubetwin.dev/run-for';

export function runsOf({ runs }: Trace, id: string): Run[] {
  const all: Run[] = [];
  for (const some of runs.get(id)?.values() ?? []) for (const run of some) all.push(run);
  return all;
}

/** The milliseconds that a pod which can finish asks to run for. Undefined for a range, which only its node resolves. */
export function annotatedRunTime({ metadata, spec }: Pod): number | undefined {
  const text = own(metadata.annotations, RUN_FOR_ANNOTATION);
  return text === undefined || spec.restartPolicy === 'Always' ? undefined : parseDuration(text.trim(), { days: true });
}

/** Deals an owner's recorded runs out to its pods, in the order in which they began, and starts over when they run out. */
export class RunTimes {
  readonly #trace: Trace;
  readonly #decks = new Map<object, { readonly runs: readonly Run[]; dealt: number }>();
  readonly #byPod = new Map<string, number>();

  constructor(trace: Trace) {
    this.#trace = trace;
  }

  /**
   * How long a pod runs, in milliseconds of the trace: Infinity if until it is deleted, and undefined if the trace has
   * no say. A pod always gets the same answer.
   */
  of(pod: Pod): number | undefined {
    const origin = own(pod.metadata.annotations, ORIGIN_ANNOTATION);
    return origin === undefined ? undefined : entryOf(this.#byPod, pod.metadata.uid, () => this.#deal(origin, pod));
  }

  /** For the option of that name of an embedded cluster, which spares a write for each pod. */
  readonly behaviourOf = (pod: Pod): Behaviour | undefined => {
    const runTime = this.of(pod);
    return runTime === undefined ? undefined : { runFor: [runTime, runTime] };
  };

  #deal(origin: string, { spec }: Pod): number {
    const byHash = this.#trace.runs.get(origin);
    if (byHash === undefined) return Infinity;
    // A custom kind has a list for each of its templates. An operator often changes its pods beyond recognition, though.
    const isMixed = byHash.size > 1 && !KNOWN_TEMPLATE_PATHS.has(splitId(origin).gvk);
    const matching = isMixed ? byHash.get(podHash(spec)) : undefined;
    const deck = entryOf(this.#decks, matching ?? byHash, () => ({
      runs: (matching ?? runsOf(this.#trace, origin)).toSorted((a, b) => a.start - b.start),
      dealt: 0,
    }));
    const run = deck.runs[deck.dealt++ % deck.runs.length];
    return run?.end === undefined ? Infinity : seconds(Math.max(run.end - run.start, 0));
  }
}
