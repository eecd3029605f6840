import type { Field } from '../../../kube/field.ts';
import { equal, omit } from '../../../kube/json.ts';
import { dnsSubdomainProblems, isLongerThan } from '../../../kube/names.ts';
import { VolumeAttachment, type VolumeAttachmentSource } from '../../../kube/types.ts';
import { ageColumn, nameColumn } from '../../columns.ts';
import { defineKind, type Strategy } from '../../strategy.ts';
import { internalForm } from '../../validation/internal-form.ts';
import { checkInlineVolumeSpec, defaultVolumeSpec } from '../core/volumes/spec.ts';
import { checkPresent } from '../pods/checks.ts';
import { edit } from '../pods/edit.ts';
import { checkCsiDriverName } from '../pods/volume-sources.ts';

const MAX_METADATA_BYTES = 256 * 1024;
const MAX_MESSAGE_BYTES = 1024;
const ERRORS = ['attachError', 'detachError'] as const;

function checkSource({ inlineVolumeSpec, persistentVolumeName }: VolumeAttachmentSource, at: Field): void {
  const rule = 'must specify exactly one of inlineVolumeSpec and persistentVolumeName';
  if (inlineVolumeSpec === undefined) {
    if (persistentVolumeName === undefined) at.required(rule);
    else if (persistentVolumeName === '')
      at.child('persistentVolumeName').required('must specify non empty persistentVolumeName');
  } else if (persistentVolumeName !== undefined) at.forbidden(rule);
  else checkInlineVolumeSpec(inlineVolumeSpec, at.child('inlineVolumeSpec'));
}

function checkAttachment({ spec, status }: VolumeAttachment, root: Field): void {
  const at = root.child('spec');
  checkPresent(spec, at, 'attacher');
  checkSource(spec.source, at.child('source'));
  at.child('nodeName').invalidIf(spec.nodeName, dnsSubdomainProblems(spec.nodeName));
  if (
    isLongerThan(
      Object.entries(status.attachmentMetadata ?? {})
        .flat()
        .join(''),
      MAX_METADATA_BYTES,
    )
  ) {
    root.child('status').child('attachmentMetadata').tooLong(MAX_METADATA_BYTES);
  }
  for (const key of ERRORS) {
    if (isLongerThan(status[key]?.message ?? '', MAX_MESSAGE_BYTES))
      root.child('status').child(key).child('message').tooLong(MAX_METADATA_BYTES);
  }
}

/** Error codes are off by default. */
const withoutErrorCodes = (attachment: VolumeAttachment): VolumeAttachment =>
  edit(attachment, 'status', (status) =>
    ERRORS.reduce((result, key) => edit(result, key, (error) => omit(error, 'errorCode')), status),
  );

export const volumeAttachments: Strategy<VolumeAttachment> = defineKind(VolumeAttachment, {
  versionRequired: true,
  returnsDeleted: true,
  setDefaults: (attachment) =>
    edit(attachment, 'spec', (spec) =>
      edit(spec, 'source', (source) => edit(source, 'inlineVolumeSpec', defaultVolumeSpec)),
    ),
  validate(attachment, at) {
    const { attacher, source } = attachment.spec;
    checkAttachment(attachment, at);
    checkCsiDriverName(attacher, at.child('spec.attacher'));
    const { persistentVolumeName: volume } = source;
    if (volume !== undefined)
      at.child('spec.source.persistentVolumeName').invalidIf(volume, dnsSubdomainProblems(volume));
  },
  revalidates: true,
  validateUpdate(attachment, old, at, context) {
    checkAttachment(attachment, at);
    if (equal(attachment.spec, old.spec)) return;
    at.child('spec').invalid(
      internalForm('storage.v1.VolumeAttachmentSpec', attachment.spec, context),
      'field is immutable',
    );
  },
  endpoints: {
    status: {
      ignores: [['metadata'], ['spec']],
      prepare: withoutErrorCodes,
      validate: (attachment, _, at) => checkAttachment(attachment, at),
    },
  },
  columns: [
    nameColumn,
    { name: 'Attacher', format: 'name', cell: ({ spec }) => spec.attacher },
    { name: 'PV', cell: ({ spec }) => spec.source.persistentVolumeName ?? '' },
    { name: 'Node', cell: ({ spec }) => spec.nodeName },
    { name: 'Attached', type: 'boolean', cell: ({ status }) => status.attached },
    ageColumn,
  ],
});
