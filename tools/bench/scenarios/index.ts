import type { Scenario, Survey } from '../scenario.ts';
import { apply } from './apply.ts';
import { cloudMemory } from './cloud-memory.ts';
import { create } from './create.ts';
import { get } from './get.ts';
import { idleMemory } from './idle-memory.ts';
import { joinedNodes } from './joined-nodes.ts';
import { churn, fork, manyClusters, warmCluster } from './library.ts';
import { list } from './list.ts';
import { replayIdle, replayRecording, replayWeek } from './replay.ts';
import { largeRollout, rollout } from './rollout.ts';
import { bareScale, runningScale } from './scale.ts';
import { startup } from './startup.ts';
import { durability, restart } from './storage.ts';
import { watch } from './watch.ts';

/** In the order of the report. */
export const SCENARIOS: readonly Scenario[] = [
  startup,
  idleMemory,
  create,
  apply,
  get,
  watch,
  list,
  rollout,
  largeRollout,
  warmCluster,
  fork,
];

export const SURVEYS: readonly Survey[] = [
  bareScale,
  runningScale,
  churn,
  joinedNodes,
  cloudMemory,
  manyClusters,
  durability,
  restart,
  replayRecording,
  replayWeek,
  replayIdle,
];
