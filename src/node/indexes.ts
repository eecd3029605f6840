import type { Indexer } from '../client/cache.ts';
import type { Pod } from '../kube/types.ts';

export const byNodeName: Indexer<Pod> = ({ spec }) => spec.nodeName;
