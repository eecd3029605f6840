// The columns that most kinds' tables share.
import { age } from '../kube/time.ts';
import type { KubeObject } from '../kube/types.ts';
import type { Column } from './strategy.ts';

export const NONE = '<none>';

export const nameColumn: Column<KubeObject> = { name: 'Name', format: 'name', cell: ({ metadata }) => metadata.name };

export const ageColumn: Column<KubeObject> = {
  name: 'Age',
  cell: ({ metadata }, now) => age(metadata.creationTimestamp, now),
};

export const createdAtColumn: Column<KubeObject> = {
  name: 'Created At',
  type: 'date',
  cell: ({ metadata }) => metadata.creationTimestamp,
};
