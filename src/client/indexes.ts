// Indexes that several components use. Sharing the function shares the index.
import type { Pod } from '../kube/types.ts';
import type { Indexer } from './cache.ts';

export const byNodeName: Indexer<Pod> = ({ spec }) => spec.nodeName;
