import { z } from 'zod';
import { omit } from '../../kube/json.ts';
import { bodyOf, opaque, overlaid, textMap, texts } from '../http/body.ts';
import { type Call, type Operation, operation } from '../http/operation.ts';
import type { Collection } from '../model/inventory.ts';
import { clusterIn, settledClusterIn } from './cluster-document.ts';
import { createOnce, epochSeconds, namesPage } from './common.ts';
import {
  NewNodegroup,
  type NodegroupDocument,
  newNodegroup,
  nodegroupsOf,
  nodegroupView,
  presentNodegroup,
  releaseOf,
  Scaling,
  Taints,
} from './nodegroup-document.ts';
import { recordUpdate } from './updates.ts';

const ALL = '/clusters/{cluster}/node-groups';
const ONE = `${ALL}/{nodegroup}`;

const ConfigUpdate = z.object({
  scalingConfig: Scaling.partial().default({}),
  labels: z.object({ addOrUpdateLabels: textMap.optional(), removeLabels: texts.optional() }).default({}),
  taints: z.object({ addOrUpdateTaints: Taints.optional(), removeTaints: Taints.optional() }).default({}),
  updateConfig: opaque.optional(),
  nodeRepairConfig: opaque.optional(),
});

const VersionUpdate = z.object({
  version: z.string().optional(),
  releaseVersion: z.string().optional(),
  launchTemplate: opaque.optional(),
});

const nodegroupsIn = (call: Call): Collection<NodegroupDocument> => nodegroupsOf(call, clusterIn(call));

function createNodegroup(call: Call): object {
  const cluster = settledClusterIn(call);
  const document = newNodegroup(call, cluster, bodyOf(call, NewNodegroup));
  return nodegroupView(call, createOnce(nodegroupsOf(call, cluster), document.nodegroupName, document));
}

function updateConfig(call: Call): object {
  const nodegroups = nodegroupsIn(call);
  const nodegroup = nodegroups.get(call.param('nodegroup'));
  const present = presentNodegroup(call, nodegroup);
  const { scalingConfig, labels, taints, ...settings } = bodyOf(call, ConfigUpdate);
  const { addOrUpdateTaints = [], removeTaints = [] } = taints;
  const replaced = [...addOrUpdateTaints, ...removeTaints];
  const kept = (present.taints ?? []).filter(
    (taint) => !replaced.some(({ key, effect }) => key === taint.key && effect === taint.effect),
  );
  nodegroups.update(nodegroup.name, {
    ...present,
    ...settings,
    scalingConfig: overlaid(present.scalingConfig, scalingConfig),
    labels: { ...omit(present.labels, ...(labels.removeLabels ?? [])), ...labels.addOrUpdateLabels },
    taints: replaced.length > 0 ? [...kept, ...addOrUpdateTaints] : present.taints,
    modifiedAt: epochSeconds(call),
  });
  return recordUpdate(call, nodegroup, 'ConfigUpdate', {
    MinSize: scalingConfig.minSize,
    MaxSize: scalingConfig.maxSize,
    DesiredSize: scalingConfig.desiredSize,
    LabelsToAdd: labels.addOrUpdateLabels,
    LabelsToRemove: labels.removeLabels,
    TaintsToAdd: taints.addOrUpdateTaints,
    TaintsToRemove: taints.removeTaints,
  });
}

function updateVersion(call: Call): object {
  const cluster = clusterIn(call);
  const nodegroups = nodegroupsOf(call, cluster);
  const nodegroup = nodegroups.get(call.param('nodegroup'));
  const {
    version = cluster.document.version,
    releaseVersion = releaseOf(version),
    launchTemplate,
  } = bodyOf(call, VersionUpdate);
  const changes = { version, releaseVersion, launchTemplate, modifiedAt: epochSeconds(call) };
  nodegroups.update(nodegroup.name, overlaid(presentNodegroup(call, nodegroup), changes));
  return recordUpdate(call, nodegroup, 'VersionUpdate', { Version: version, ReleaseVersion: releaseVersion });
}

export const NODEGROUP_OPERATIONS: readonly Operation[] = [
  operation('CreateNodegroup', `POST ${ALL}`, createNodegroup),
  operation('ListNodegroups', `GET ${ALL}`, (call) => namesPage(call, 'nodegroups', nodegroupsIn(call).list())),
  operation('DescribeNodegroup', `GET ${ONE}`, (call) =>
    nodegroupView(call, nodegroupsIn(call).get(call.param('nodegroup'))),
  ),
  operation('DeleteNodegroup', `DELETE ${ONE}`, (call) =>
    nodegroupView(call, nodegroupsIn(call).delete(call.param('nodegroup'))),
  ),
  operation('UpdateNodegroupConfig', `POST ${ONE}/update-config`, updateConfig),
  operation('UpdateNodegroupVersion', `POST ${ONE}/update-version`, updateVersion),
];
