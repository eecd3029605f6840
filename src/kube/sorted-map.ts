import sortedBtree from 'sorted-btree';

// A CommonJS package: what its default export is depends on whether Node or a bundler loads it.
export const SortedMap = sortedBtree.default ?? sortedBtree;
export type SortedMap<K, V> = InstanceType<typeof SortedMap<K, V>>;
