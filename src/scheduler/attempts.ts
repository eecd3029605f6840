import { Attempt } from './attempt.ts';
import type { Profile } from './profile.ts';
import type { ClusterState } from './state/cluster-state.ts';
import type { PodInfo } from './state/node-info.ts';
import type { Template } from './state/template.ts';

/** Makes attempts, and keeps the latest for each template, which can mostly serve its further pods. */
export class Attempts {
  readonly #state: ClusterState;
  readonly #kept = new WeakMap<Template, Attempt>();

  constructor(state: ClusterState) {
    this.#state = state;
  }

  /** Undefined if a new one has to be made. */
  reuse(info: PodInfo): Attempt | undefined {
    const kept = this.#kept.get(info.template);
    if (kept === undefined || kept.turnTo(info)) return kept;
    this.#kept.delete(info.template);
    return undefined;
  }

  make(info: PodInfo, profile: Profile): Attempt {
    const attempt = new Attempt(info, profile, this.#state);
    this.#kept.set(info.template, attempt);
    return attempt;
  }
}
