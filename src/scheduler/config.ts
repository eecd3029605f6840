// Turns a KubeSchedulerConfiguration into profiles. Loaded only when there is one.
import { UsageError } from '../kube/errors.ts';
import { quote } from '../kube/json.ts';
import { readDocuments } from '../schema/files.ts';
import { configSchema, type Point, type ProfileDocument } from './config-schema.ts';
import { DEFAULT_PROFILE, type PluginChoice, type ProfileSettings } from './profile.ts';

type Refuse = (path: string, problem: string) => never;
type Weighted = PluginChoice['score'][number];

const DEFAULTS = DEFAULT_PROFILE.plugins;
const unweighted = (...names: readonly string[]): Weighted[] => names.map((name) => ({ name, weight: 1 }));

/** What the real default profile runs at each point. */
const AT_POINT: Readonly<Record<Exclude<Point, 'multiPoint'>, readonly Weighted[]>> = {
  preEnqueue: unweighted(...DEFAULTS.preEnqueue, 'DefaultPreemption'),
  queueSort: unweighted('PrioritySort'),
  preFilter: unweighted(
    ...DEFAULTS.filter.filter((name) => !['NodeUnschedulable', 'NodeName', 'TaintToleration'].includes(name)),
  ),
  filter: unweighted(...DEFAULTS.filter),
  postFilter: unweighted(...DEFAULTS.postFilter),
  preScore: [...DEFAULTS.score.filter(({ name }) => name !== 'ImageLocality'), ...unweighted('VolumeBinding')],
  score: [...DEFAULTS.score, ...unweighted('VolumeBinding')],
  reserve: unweighted('VolumeBinding', 'DynamicResources'),
  permit: [],
  preBind: unweighted('VolumeBinding', 'DynamicResources'),
  bind: unweighted('DefaultBinder'),
  postBind: [],
};

/** Here a plugin's preparation and follow-up are part of its main step, and cannot be switched off without it. */
const PART_OF = [
  ['preFilter', 'filter'],
  ['reserve', 'filter'],
  ['preBind', 'filter'],
  ['preScore', 'score'],
] as const;

const has = (list: readonly { readonly name: string }[] | undefined, name: string): boolean =>
  list?.some((each) => each.name === name) ?? false;

function pluginsAt(point: keyof typeof AT_POINT, { multiPoint, [point]: own }: ProfileDocument['plugins']): Weighted[] {
  const isOff = (set: typeof own, name: string): boolean => has(set?.disabled, name) || has(set?.disabled, '*');
  const inherited = AT_POINT[point].flatMap(({ name, weight }) => {
    const restated = multiPoint?.enabled.find((each) => each.name === name);
    if (has(own?.enabled, name) || isOff(own, name) || (!restated && isOff(multiPoint, name))) return [];
    return [{ name, weight: restated ? restated.weight || 1 : weight }];
  });
  return [...(own?.enabled ?? []).map(({ name, weight }) => ({ name, weight: weight || 1 })), ...inherited];
}

function choiceOf(plugins: ProfileDocument['plugins'], refuse: Refuse): PluginChoice {
  const known = Object.values(AT_POINT).flat();
  const offered = new Map([...Object.entries(AT_POINT), ['multiPoint', known]]);
  for (const [point, { enabled, disabled }] of Object.entries(plugins)) {
    for (const { name } of [...enabled, ...disabled.filter((each) => each.name !== '*')]) {
      if (!has(known, name)) refuse(point, `there is no plugin named ${quote(name)}`);
    }
    for (const [i, { name }] of enabled.entries()) {
      if (!has(offered.get(point), name)) refuse(point, `${name} does not run at this point`);
      if (has(enabled.slice(0, i), name)) refuse(point, `${name} is enabled twice`);
    }
  }
  for (const point of ['queueSort', 'bind'] as const) {
    if (pluginsAt(point, plugins).length === 0) refuse(point, `${AT_POINT[point][0]?.name} cannot be disabled`);
  }
  for (const [part, main] of PART_OF) {
    const split = AT_POINT[part].find(
      ({ name }) =>
        has(pluginsAt(main, plugins), name) && has(plugins[part]?.disabled, name) && !has(plugins[part]?.enabled, name),
    );
    if (split) refuse(part, `${split.name} can be disabled here only together with its ${main}`);
  }
  const namesAt = (point: keyof typeof AT_POINT): string[] => pluginsAt(point, plugins).map(({ name }) => name);
  return {
    preEnqueue: namesAt('preEnqueue'),
    filter: namesAt('filter'),
    postFilter: namesAt('postFilter'),
    score: pluginsAt('score', plugins),
  };
}

function profilesOf(document: unknown, refuse: Refuse): [ProfileSettings, ...ProfileSettings[]] {
  const { data, error } = configSchema.safeParse(document);
  if (data === undefined) {
    const [issue] = error.issues;
    return refuse(issue?.path.join('.') || 'not a usable KubeSchedulerConfiguration', issue?.message ?? '');
  }
  const profiles = data.profiles.map((profile, i): ProfileSettings => {
    const {
      schedulerName = DEFAULT_PROFILE.schedulerName,
      percentageOfNodesToScore = data.percentageOfNodesToScore,
      pluginConfig,
    } = profile;
    const repeated = pluginConfig.find(({ name }, at) => has(pluginConfig.slice(0, at), name));
    if (repeated) refuse(`profiles.${i}.pluginConfig`, `${repeated.name} is configured twice`);
    return {
      schedulerName,
      percentageOfNodesToScore,
      plugins: choiceOf(profile.plugins, (point, problem) => refuse(`profiles.${i}.plugins.${point}`, problem)),
      args: Object.fromEntries(pluginConfig.map(({ name, args }) => [name, args])),
    };
  });
  const names = profiles.map(({ schedulerName }) => schedulerName);
  const twice = names.find((name, i) => names.indexOf(name) < i);
  if (twice) refuse('profiles', `two are named ${quote(twice)}`);
  const [first = { ...DEFAULT_PROFILE, percentageOfNodesToScore: data.percentageOfNodesToScore }, ...rest] = profiles;
  return [first, ...rest];
}

/** `source` is a file's path, or the document itself. */
export async function loadProfiles(source: string | object): Promise<[ProfileSettings, ...ProfileSettings[]]> {
  const name = typeof source === 'string' ? source : 'schedulerConfig';
  const documents = typeof source === 'string' ? await readDocuments(source) : [source];
  if (documents.length !== 1)
    throw new UsageError(`${name}: expected one KubeSchedulerConfiguration, found ${documents.length} documents`);
  return profilesOf(documents[0], (path, problem) => {
    throw new UsageError(`${name}: ${path}: ${problem}`);
  });
}
