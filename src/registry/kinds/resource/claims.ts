// ResourceClaims and their templates.
import { equal } from '../../../kube/json.ts';
import { ResourceClaim, ResourceClaimTemplate } from '../../../kube/types.ts';
import { ageColumn, nameColumn } from '../../columns.ts';
import { defineKind, type Strategy } from '../../strategy.ts';
import { internalForm } from '../../validation/internal-form.ts';
import { checkTemplateMetadata } from '../../validation/meta.ts';
import { edit } from '../pods/edit.ts';
import { checkDeviceClaim, defaultDeviceRequests, withoutAlphaFields } from './claim-spec.ts';
import { checkStatus, prepareStatus } from './claim-status.ts';

function stateCell({ metadata, status }: ResourceClaim): string {
  const states = [
    metadata.deletionTimestamp && 'deleted',
    status.allocation && 'allocated',
    status.reservedFor && 'reserved',
  ];
  return states.filter(Boolean).join(',') || 'pending';
}

const prepareClaim = (claim: ResourceClaim): ResourceClaim => edit(claim, 'spec', withoutAlphaFields);

export const resourceClaims: Strategy<ResourceClaim> = defineKind(ResourceClaim, {
  revalidates: true,
  returnsDeleted: true,
  setDefaults: (claim) => edit(claim, 'spec', defaultDeviceRequests),
  prepareForCreate: prepareClaim,
  prepareForUpdate: prepareClaim,
  validate: ({ spec }, at, context) => checkDeviceClaim(spec, at.child('spec'), context),
  validateUpdate({ spec }, old, at, context) {
    if (!equal(spec, old.spec))
      at.child('spec').invalid(internalForm('resource.v1.ResourceClaimSpec', spec, context), 'field is immutable');
  },
  endpoints: { status: { prepare: prepareStatus, validate: checkStatus } },
  columns: [nameColumn, { name: 'State', cell: stateCell }, ageColumn],
});

const prepareTemplate = (template: ResourceClaimTemplate): ResourceClaimTemplate =>
  edit(template, 'spec', (spec) => edit(spec, 'spec', withoutAlphaFields));

export const resourceClaimTemplates: Strategy<ResourceClaimTemplate> = defineKind(ResourceClaimTemplate, {
  revalidates: true,
  returnsDeleted: true,
  setDefaults: (template) => edit(template, 'spec', (spec) => edit(spec, 'spec', defaultDeviceRequests)),
  prepareForCreate: prepareTemplate,
  prepareForUpdate: prepareTemplate,
  validate({ spec }, root, context) {
    const at = root.child('spec');
    checkTemplateMetadata(spec.metadata, at.child('metadata'));
    return checkDeviceClaim(spec.spec, at.child('spec'), context);
  },
  validateUpdate({ spec }, old, at, context) {
    if (equal(spec, old.spec)) return;
    at.child('spec').invalid(
      internalForm('resource.v1.ResourceClaimTemplateSpec', spec, context),
      'field is immutable',
    );
  },
  columns: [nameColumn, ageColumn],
});
