// One pod's job at the site. The protocol has no way to repeat a create safely, so each one whose outcome is
// unknown is followed by asking the site, never by another create.
import type { Clock } from '../../../clock/clock.ts';
import { own } from '../../../kube/json.ts';
import { seconds } from '../../../kube/time.ts';
import type { Pod } from '../../../kube/types.ts';
import { NotSent } from './agent.ts';
import type { Ledger } from './ledger.ts';
import type { Submission } from './offloaded-pod.ts';
import { hasStatus, type Site, SiteError } from './site.ts';

export const JOB_ANNOTATION = 'JobID';

/** The site will not take the pod. */
export class Refusal extends Error {}

/** For so long the site must deny having a job, since it may still be working on a create that we lost sight of. */
const DENIAL_PERIOD = seconds(25);
/** A proxy's answers that say "not now", without having passed the request on. */
const TURNED_AWAY = [401, 403, 404, 407, 408, 429];
/** Answers that say nothing of what became of the request. */
const GATEWAY_FAILURES = [502, 503, 504];

export interface JobContext {
  readonly site: Site;
  readonly ledger: Ledger;
  readonly clock: Clock;
}

type Standing =
  | { readonly is: 'absent' }
  | { readonly is: 'doubtful'; readonly deniedSince?: number }
  | { readonly is: 'present'; readonly jobId: string | undefined };

/** An annotation alone proves nothing: it comes along when a pod's manifest is copied. Its address does not. */
function standingOf(pod: Pod, ledger: Ledger): Standing {
  const jobId = own(pod.metadata.annotations, JOB_ANNOTATION);
  const hasAddress = pod.status?.podIP !== undefined;
  if (hasAddress && jobId !== undefined) return { is: 'present', jobId };
  return { is: hasAddress || ledger.has(pod) ? 'doubtful' : 'absent' };
}

export class Job {
  readonly #context: JobContext;
  #standing: Standing;

  constructor(context: JobContext, pod: Pod, isOrphan = false) {
    this.#context = context;
    this.#standing = isOrphan ? { is: 'present', jobId: undefined } : standingOf(pod, context.ledger);
  }

  /** Resolves once the site has the job, with its id if that is known. After a failure it is safe to call again. */
  async submit(pod: Pod, prepare: () => Promise<Submission>): Promise<string | undefined> {
    const { site, ledger } = this.#context;
    await this.#settleDoubt(pod);
    if (this.#standing.is === 'present') {
      const { jobId } = this.#standing;
      await ledger.enter(pod);
      return jobId;
    }
    const submission = await prepare();
    await ledger.enter(pod);
    this.#standing = { is: 'doubtful' };
    const jobId = await site.create(submission).catch((error: unknown) => this.#explain(pod, error));
    this.#standing = { is: 'present', jobId };
    return jobId;
  }

  async remove(pod: Pod): Promise<void> {
    const { site, ledger } = this.#context;
    // Where the site cannot say, a deletion does no harm.
    await this.#settleDoubt(pod).catch((error: unknown) => {
      if (!(error instanceof SiteError)) throw error;
    });
    if (this.#standing.is !== 'absent') {
      await site.delete(pod).catch(async (error: unknown) => {
        // Some plugins fail on a job that they no longer have, as when the answer to an earlier deletion was lost.
        if (!hasStatus(error, 500) || (await site.status(pod)) !== undefined) throw error;
      });
      this.#standing = { is: 'absent' };
    }
    await ledger.strike(pod);
  }

  /** Gives the job's id if a create that failed took effect all the same, and otherwise throws. */
  async #explain(pod: Pod, error: unknown): Promise<string | undefined> {
    const { site } = this.#context;
    if (error instanceof NotSent || hasStatus(error, ...TURNED_AWAY)) this.#standing = { is: 'absent' };
    if (!(error instanceof SiteError) || hasStatus(error, ...TURNED_AWAY, ...GATEWAY_FAILURES)) throw error;
    if (error.status < 500) {
      this.#standing = { is: 'absent' };
      throw new Refusal(error.message);
    }
    // interLink's API server answers 500 both when its plugin refuses and when that is away.
    await site.ping();
    const found = await site.status(pod).catch((failure: unknown) => {
      if (!hasStatus(failure, 500)) throw failure;
    });
    if (found) return found.jobId;
    this.#standing = { is: 'absent' };
    throw new Refusal(error.message);
  }

  async #settleDoubt(pod: Pod): Promise<void> {
    const { site, clock } = this.#context;
    if (this.#standing.is !== 'doubtful') return;
    const { deniedSince = clock.now() } = this.#standing;
    // A failure to answer starts the period afresh.
    this.#standing = { is: 'doubtful' };
    const found = await site.status(pod);
    if (found) this.#standing = { is: 'present', jobId: found.jobId };
    else if (clock.now() - deniedSince >= DENIAL_PERIOD) this.#standing = { is: 'absent' };
    else {
      this.#standing = { is: 'doubtful', deniedSince };
      throw new Error('waiting to see whether an earlier submission reached the site');
    }
  }
}
