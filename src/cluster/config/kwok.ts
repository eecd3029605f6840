// KWOK's documents in a config file. Loaded only when there is one.
import * as z from 'zod';
import { messageOf, UsageError } from '../../kube/errors.ts';
import { type JsonObject, own, valueAt } from '../../kube/json.ts';
import { matches, parseLabelSelector } from '../../kube/selectors.ts';
import type { Node } from '../../kube/types.ts';
import type { KwokConfig } from '../../node/kwok/kwok.ts';
import { stageSchema } from '../../node/kwok/stage-schema.ts';
import { type Stage, StageKind } from '../../node/kwok/stage.ts';
import { type UsageRule, usageSchema } from '../../node/kwok/usage-schema.ts';
import { parsed, parseWith } from './values.ts';

export interface SourcedDocument {
  readonly path: string;
  readonly document: JsonObject;
}

const HOST_ACCESS = 'it would reach files, programs or ports of this machine';
/** By kind, without any `Cluster` in front. */
const IGNORED = {
  Logs: `${HOST_ACCESS}; the annotation kubetwin.dev/logs sets a pod's logs`,
  Exec: `${HOST_ACCESS}; the annotation kubetwin.dev/exec scripts a pod's answers`,
  Attach: HOST_ACCESS,
  PortForward: `${HOST_ACCESS}; --route sends a port-forward to a process of yours`,
  Metric: 'resource metrics are built in, and no others are served',
  KwokctlConfiguration: 'it configures kwokctl',
  KwokctlResource: 'it configures kwokctl',
};

const selector = parsed((text) => {
  try {
    return parseLabelSelector(text);
  } catch (error) {
    throw new Error(`is not a selector: ${messageOf(error)}`, { cause: error });
  }
});
const nodeChoice = z
  .object({
    manageAllNodes: z.boolean(),
    manageSingleNode: z.string(),
    manageNodesWithAnnotationSelector: selector,
    manageNodesWithLabelSelector: selector,
  })
  .partial();

function nodeTestOf(choice: z.output<typeof nodeChoice>): KwokConfig['selectsNode'] {
  const { manageNodesWithAnnotationSelector: annotations = [], manageNodesWithLabelSelector: labels = [] } = choice;
  if (choice.manageSingleNode) return ({ metadata }) => metadata.name === choice.manageSingleNode;
  if (annotations.length + labels.length === 0 && !choice.manageAllNodes) return undefined;
  return ({ metadata }: Node) => matches(annotations, metadata.annotations) && matches(labels, metadata.labels);
}

/** Of two Stages with one name, the later counts. */
export function readKwokDocuments(documents: readonly SourcedDocument[]): KwokConfig {
  const stages = new Map<string, Stage>();
  const usages: UsageRule[] = [];
  const warnings: string[] = [];
  let selectsNode: KwokConfig['selectsNode'];
  for (const { path, document } of documents) {
    const { kind, apiVersion } = parseWith(z.object({ kind: z.string(), apiVersion: z.string() }), document, path);
    const name = valueAt(document, ['metadata', 'name']);
    const source = `${path}: ${kind}${typeof name === 'string' ? ` ${name}` : ''}`;
    const plainKind = kind.replace(/^Cluster/, '');
    const excuse = own(IGNORED, plainKind);
    if (!apiVersion.endsWith(`/${StageKind.version}`)) {
      throw new UsageError(`${source}: apiVersion: only the version ${StageKind.version} is supported`);
    }
    if (kind === 'Stage') {
      const stage = parseWith(stageSchema, document, source);
      stages.set(stage.name, stage);
    } else if (plainKind === 'ResourceUsage') usages.push(parseWith(usageSchema, document, source));
    else if (kind === 'KwokConfiguration') {
      const { options = {} } = parseWith(z.object({ options: nodeChoice.loose().optional() }), document, source);
      const unused = Object.keys(options).filter((key) => !Object.hasOwn(nodeChoice.shape, key));
      if (unused.length > 0) warnings.push(`${source}: these options are ignored: ${unused.join(', ')}`);
      selectsNode = nodeTestOf(options) ?? selectsNode;
    } else if (excuse) warnings.push(`${source} is ignored: ${excuse}`);
    else throw new UsageError(`${source}: KWOK has no such kind`);
  }
  usages.sort((a, b) => Number(b.namesPod) - Number(a.namesPod));
  return { stages: [...stages.values()], usages, selectsNode, warnings };
}
