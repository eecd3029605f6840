/** `{{name}}` in any string stands for a captured value; `{{ns}}` is the case's namespace. */
export interface Step {
  /** GET by default. */
  method?: string;
  path?: string;
  headers?: Record<string, string | string[]>;
  /** A string is sent as it is. */
  body?: unknown;
  /** A captured object; the body is merged over it. */
  base?: string;
  /** Variable name to path in the answer. */
  capture?: Record<string, string>;
  /** Must succeed, but is neither compared nor counted. */
  setup?: boolean;
  /**
   * Repeat until these paths (or `$status`) have these values and the answer is steady.
   * `'*'` is any value, `null` is none, and lists match in any order.
   */
  until?: Record<string, unknown>;
  /** For how many milliseconds. */
  steady?: number;
  /** Milliseconds, for what the real controllers do late. */
  extraPatience?: number;
  /** A list's path: send the request for each item (at most `limit`), whose name is `{{item}}`. */
  each?: string;
  limit?: number;
  /** Start a watch with this name. */
  open?: string;
  /** Wait for `count` events of that watch; the answer is all that it delivered. */
  collect?: string;
  count?: number;
  /** Milliseconds. */
  pause?: number;
  /** Compare only these paths (of each item, for a list). */
  pick?: string[];
  omit?: string[];
  unordered?: string[];
  anyCauseOrder?: boolean;
}

/** Lists may nest, so that a shorthand can stand for several steps. */
export type Steps = (Step | Steps)[];

/** `nodes` cases run one at a time; `alone` cases with nothing else running. */
export type Lane = 'nodes' | 'alone';

/** What a case file gives for one case. */
export type Entry = Steps | { lane: Lane; steps: Steps };

export const isCompared = (step: Step): boolean => !(step.setup || step.each || step.open || step.pause);

export const label = (step: Step): string =>
  step.collect
    ? `events of watch ${step.collect}`
    : `${step.until ? 'until ' : ''}${step.method ?? 'GET'} ${step.path}`;
