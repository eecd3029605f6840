// What PersistentVolumes and their claims have in common.
import type { Field } from '../../../../kube/field.ts';
import { own } from '../../../../kube/json.ts';
import { quantityValue } from '../../../../kube/quantity.ts';
import { CLASS_ANNOTATION } from '../../../../kube/storage.ts';
import type { PersistentVolume, PersistentVolumeClaim } from '../../../../kube/types.ts';
import type { Column } from '../../../strategy.ts';

type Storage = PersistentVolume | PersistentVolumeClaim;

const UNSET = '<unset>';
const ABBREVIATIONS = { ReadWriteOnce: 'RWO', ReadOnlyMany: 'ROX', ReadWriteMany: 'RWX', ReadWriteOncePod: 'RWOP' };

export function accessModesCell(modes: readonly string[] = []): string {
  return Object.entries(ABBREVIATIONS)
    .flatMap(([mode, short]) => (modes.includes(mode) ? short : []))
    .join(',');
}

export const statusColumn: Column<Storage> = {
  name: 'Status',
  cell: ({ metadata, status }) => (metadata.deletionTimestamp ? 'Terminating' : (status.phase ?? '')),
};

export const classColumns: readonly Column<Storage>[] = [
  {
    name: 'StorageClass',
    cell: ({ metadata, spec }) => own(metadata.annotations, CLASS_ANNOTATION) ?? spec.storageClassName ?? '',
  },
  { name: 'VolumeAttributesClass', cell: ({ spec }) => spec.volumeAttributesClassName ?? UNSET },
];

export const volumeModeColumn: Column<Storage> = {
  name: 'VolumeMode',
  priority: 1,
  cell: ({ spec }) => spec.volumeMode ?? UNSET,
};

export function checkNotNegative(amount: string, at: Field): void {
  if (amount.startsWith('-')) at.invalid(quantityValue(amount), 'must be a valid resource quantity');
}

export function* classAnnotationWarnings({ metadata }: Storage): Iterable<string> {
  if (own(metadata.annotations, CLASS_ANNOTATION) === undefined) return;
  yield `metadata.annotations[${CLASS_ANNOTATION}]: deprecated since v1.8; use "storageClassName" attribute instead`;
}
