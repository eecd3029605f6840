import type { Server } from '../support/servers.ts';

/** One of the two servers that are compared. */
export interface Side {
  readonly name: 'reference' | 'kubetwin';
  /** `bare` has only what the real control plane has; `default` is what a user gets. */
  start(setUp: 'bare' | 'default'): Promise<Server>;
}

/** One row of the report. Less is better, and targets say how many times less than the reference kubetwin needs. */
export interface Scenario {
  readonly name: string;
  readonly title: string;
  readonly unit: string;
  readonly atLeast: number;
  readonly aim: number;
  /** `scale` multiplies the sizes, for a quick trial. */
  measure(side: Side, scale: number): Promise<number>;
}

/** A measurement of something that the reference has no counterpart for. It runs once against each server. */
export interface Survey {
  readonly name: string;
  /** Where the other server has no part in it. */
  readonly only?: Side['name'];
  /** Gives a paragraph for the report. */
  report(side: Side, scale: number): Promise<string>;
}
