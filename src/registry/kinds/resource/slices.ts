import type { Field } from '../../../kube/field.ts';
import { omit } from '../../../kube/json.ts';
import { dnsSubdomainProblems, isLongerThan } from '../../../kube/names.ts';
import { type Device, type DeviceAttribute, ResourceSlice, type ResourceSliceSpec } from '../../../kube/types.ts';
import { ageColumn, nameColumn } from '../../columns.ts';
import { defineKind, type Strategy } from '../../strategy.ts';
import type { RequestContext } from '../../context.ts';
import { internalForm } from '../../validation/internal-form.ts';
import { checkImmutable } from '../../validation/meta.ts';
import { edit, editEach } from '../pods/edit.ts';
import { checkNodeSelector } from '../pods/scheduling.ts';
import { checkCsiDriverName } from '../pods/volume-sources.ts';
import { checkAttributeName, checkDistinct, checkLabelName, checkList, checkPoolName, MAX_ITEMS } from './checks.ts';

const MAX_DEVICES = 128;
const MAX_VALUE_BYTES = 64;
const NUMBER = String.raw`(0|[1-9]\d*)`;
const PRERELEASE = String.raw`(0|[1-9]\d*|\d*[a-zA-Z-][\da-zA-Z-]*)`;
const SEMVER = new RegExp(
  String.raw`^${NUMBER}\.${NUMBER}\.${NUMBER}(-${PRERELEASE}(\.${PRERELEASE})*)?(\+[\da-zA-Z-]+(\.[\da-zA-Z-]+)*)?$`,
);
const NODE_FIELDS = '`nodeName`, `nodeSelector`, `allNodes`, `perDeviceNodeSelection`';

/** Partitionable devices, taints, binding conditions and consumable capacity are off by default. */
function plainDevice({ name, attributes, capacity }: Device): Device {
  const amounts = capacity && Object.fromEntries(Object.entries(capacity).map(([key, { value }]) => [key, { value }]));
  return { name, ...(attributes && { attributes }), ...(amounts && { capacity: amounts }) };
}

const withoutAlphaFields = (slice: ResourceSlice): ResourceSlice =>
  edit(slice, 'spec', (spec) =>
    editEach(omit(spec, 'perDeviceNodeSelection', 'sharedCounters'), 'devices', plainDevice),
  );

function checkAttribute(attribute: DeviceAttribute, at: Field): void {
  const { int = null, bool = null, string = null, version = null } = attribute;
  if (isLongerThan(string ?? '', MAX_VALUE_BYTES)) at.child('string').tooLong(MAX_VALUE_BYTES);
  if (version !== null && !SEMVER.test(version))
    at.child('version').invalid(version, 'must be a string compatible with semver.org spec 2.0.0');
  if (isLongerThan(version ?? '', MAX_VALUE_BYTES)) at.child('version').tooLong(MAX_VALUE_BYTES);
  const count = Object.keys(attribute).length;
  if (count === 0) at.required('exactly one value must be specified');
  if (count > 1)
    at.invalid(
      { IntValue: int, BoolValue: bool, StringValue: string, VersionValue: version },
      'exactly one value must be specified',
    );
}

function checkDevice({ name, attributes = {}, capacity = {} }: Device, at: Field): void {
  checkLabelName(name, at.child('name'));
  const count = Object.keys(attributes).length + Object.keys(capacity).length;
  if (count > MAX_ITEMS)
    at.invalid(count, `the total number of attributes and capacities must not exceed ${MAX_ITEMS}`);
  for (const [key, attribute] of Object.entries(attributes)) {
    checkAttributeName(key, at.child('attributes').index(key));
    checkAttribute(attribute, at.child('attributes').index(key));
  }
  for (const key in capacity) checkAttributeName(key, at.child('capacity').index(key));
}

function checkNodes(spec: ResourceSliceSpec, at: Field, context: RequestContext): void {
  const { nodeName, nodeSelector, allNodes } = spec;
  if (nodeName === '') at.child('nodeName').invalid('', 'must be either unset or set to a non-empty string');
  else if (nodeName) at.child('nodeName').invalidIf(nodeName, dnsSubdomainProblems(nodeName));
  if (nodeSelector) {
    checkNodeSelector(nodeSelector, at.child('nodeSelector'));
    const terms = nodeSelector.nodeSelectorTerms;
    if (terms?.length !== 1)
      at.child('nodeSelector')
        .child('nodeSelectorTerms')
        .invalid(
          terms?.map((term) => internalForm('core.v1.NodeSelectorTerm', term, context)),
          'must have exactly one node selector term',
        );
  }
  if (allNodes === false) at.child('allNodes').invalid(false, 'must be either unset or set to true');
  const set = (['nodeName', 'nodeSelector', 'allNodes'] as const).filter((key) => spec[key]).map((key) => `\`${key}\``);
  if (set.length === 0) at.required(`exactly one of ${NODE_FIELDS} is required`);
  if (set.length > 1)
    at.invalid(`{${set.join(', ')}}`, `exactly one of ${NODE_FIELDS} is required, but multiple fields are set`);
}

function checkSlice(
  { spec }: ResourceSlice,
  old: ResourceSliceSpec | undefined,
  root: Field,
  context: RequestContext,
): void {
  const { driver, pool, nodeName, devices } = spec;
  const at = root.child('spec');
  checkCsiDriverName(driver, at.child('driver'));
  checkPoolName(pool.name, at.child('pool').child('name'));
  if (pool.resourceSliceCount <= 0)
    at.child('pool').child('resourceSliceCount').invalid(pool.resourceSliceCount, 'must be greater than zero');
  if (pool.generation < 0)
    at.child('pool').child('generation').invalid(pool.generation, 'must be greater than or equal to zero');
  if (old) {
    checkImmutable(pool.name, old.pool.name, at.child('pool').child('name'));
    checkImmutable(driver, old.driver, at.child('driver'));
    checkImmutable(nodeName, old.nodeName, at.child('nodeName'));
  }
  checkNodes(spec, at, context);
  checkList(devices, MAX_DEVICES, at.child('devices'), checkDevice);
  checkDistinct(devices, at.child('devices'), 'name');
}

export const resourceSlices: Strategy<ResourceSlice> = defineKind(ResourceSlice, {
  generation: true,
  returnsDeleted: true,
  prepareForCreate: withoutAlphaFields,
  prepareForUpdate: withoutAlphaFields,
  validate: (slice, at, context) => checkSlice(slice, undefined, at, context),
  validateUpdate: (slice, old, at, context) => checkSlice(slice, old.spec, at, context),
  unknownField: (field) => `field label not supported for resource.k8s.io/v1, Kind=ResourceSlice: ${field}`,
  fields: { 'spec.nodeName': ({ spec }) => spec.nodeName ?? '', 'spec.driver': ({ spec }) => spec.driver },
  columns: [
    nameColumn,
    { name: 'Node', cell: ({ spec }) => spec.nodeName ?? '' },
    { name: 'Driver', cell: ({ spec }) => spec.driver },
    { name: 'Pool', cell: ({ spec }) => spec.pool.name },
    ageColumn,
  ],
});
