// SimKube's two resources. Fields that only its own driver and Prometheus use are accepted and have no effect.
import { type Draft, type Kind, kindOf } from '../../kube/kind.ts';
import type { CustomResourceDefinition, KubeObject } from '../../kube/types.ts';

export interface Hook {
  readonly cmd: string;
  readonly args?: readonly string[] | null;
  readonly sendSim?: boolean | null;
  readonly ignoreFailure?: boolean | null;
}

export const HOOK_STAGES = ['PreStart', 'PreRun', 'PostRun', 'PostStop'] as const;
export type HookStage = (typeof HOOK_STAGES)[number];
export type Hooks = { readonly [Stage in HookStage as `${Uncapitalize<Stage>}Hooks`]?: readonly Hook[] | null };

export const hookFieldOf = (stage: HookStage): keyof Hooks => `p${stage.slice(1)}Hooks` as keyof Hooks;

/** In milliseconds. */
export interface LifecycleParams {
  readonly imagePullDelay?: number | null;
  readonly imagePullJitter?: number | null;
  readonly podStartupDelay?: number | null;
  readonly podStartupJitter?: number | null;
}

export interface SimulationSpec {
  readonly driver?: { readonly tracePath: string; readonly virtualNsPrefix?: string };
  /** Where objects from before SimKube 1.0 name their trace. */
  readonly tracePath?: string;
  readonly trace?: string;
  readonly speed?: number | null;
  readonly repetitions?: number | null;
  readonly duration?: string | null;
  readonly pausedTime?: string | null;
  readonly rescheduleInterruptedBarePods?: boolean | null;
  readonly lifecycleParams?: LifecycleParams;
  readonly hooks?: Hooks | null;
}

const STATES = ['Blocked', 'Initializing', 'Finished', 'Failed', 'Paused', 'Retrying', 'Running'] as const;

export interface SimulationStatus {
  readonly observedGeneration?: number;
  readonly state?: (typeof STATES)[number];
  readonly startTime?: string;
  readonly endTime?: string;
  readonly completedRuns?: number;
}

export interface Simulation extends KubeObject {
  readonly spec: SimulationSpec;
  readonly status?: SimulationStatus;
}

export const Simulation: Kind<Simulation> = kindOf('simkube.io/v1', 'Simulation', 'simulations', false);
export const SimulationRoot: Kind<KubeObject> = kindOf('simkube.io/v1', 'SimulationRoot', 'simulationroots', false);

const optional = (type: string, more: object = {}): object => ({ type, nullable: true, ...more });
const record = (properties: object, more: object = {}): object => ({ type: 'object', properties, ...more });
const OPEN = { 'x-kubernetes-preserve-unknown-fields': true };
const TEXT = { type: 'string' };
const TIME = optional('string', { format: 'date-time' });
const COUNT = optional('integer', { minimum: 0 });

const HOOK = record(
  {
    cmd: TEXT,
    args: optional('array', { items: TEXT }),
    sendSim: optional('boolean'),
    ignoreFailure: optional('boolean'),
  },
  { required: ['cmd'] },
);

const SPEC = record(
  {
    driver: record(
      { tracePath: TEXT, virtualNsPrefix: { ...TEXT, default: 'virtual' } },
      { required: ['tracePath'], ...OPEN },
    ),
    tracePath: TEXT,
    trace: TEXT,
    speed: optional('number', { minimum: 0, exclusiveMinimum: true }),
    repetitions: optional('integer', { minimum: 1 }),
    duration: optional('string'),
    pausedTime: TIME,
    rescheduleInterruptedBarePods: optional('boolean'),
    lifecycleParams: record({
      imagePullDelay: COUNT,
      imagePullJitter: COUNT,
      podStartupDelay: COUNT,
      podStartupJitter: COUNT,
    }),
    hooks: record(
      Object.fromEntries(HOOK_STAGES.map((stage) => [hookFieldOf(stage), optional('array', { items: HOOK })])),
      {
        nullable: true,
      },
    ),
  },
  OPEN,
);

const STATUS = record({
  observedGeneration: { type: 'integer' },
  state: optional('string', { enum: [...STATES, null] }),
  startTime: TIME,
  endTime: TIME,
  completedRuns: COUNT,
});

const COLUMNS = [
  ['start time', 'string', '.status.startTime'],
  ['end time', 'string', '.status.endTime'],
  ['speed factor', 'number', '.spec.speed'],
  ['completed', 'integer', '.status.completedRuns'],
  ['total', 'integer', '.spec.repetitions'],
  ['state', 'string', '.status.state'],
].map(([name, type, jsonPath]) => ({ name, type, jsonPath }));

function definitionOf(
  { group, version, kind, plural }: Kind,
  shortName: string,
  fields: object,
  more = {},
): Draft<CustomResourceDefinition> {
  const schema = { openAPIV3Schema: record(fields, { required: ['spec'] }) };
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.${group}` },
    spec: {
      group,
      scope: 'Cluster',
      names: { kind, plural, singular: kind.toLowerCase(), shortNames: [shortName, `${shortName}s`] },
      versions: [{ name: version, served: true, storage: true, schema, ...more }],
    },
  };
}

export const DEFINITIONS: readonly Draft<CustomResourceDefinition>[] = [
  definitionOf(
    Simulation,
    'sim',
    { spec: SPEC, status: STATUS },
    { subresources: { status: {} }, additionalPrinterColumns: COLUMNS },
  ),
  definitionOf(SimulationRoot, 'simroot', { spec: { type: 'object' } }),
];
