import sortedBtree from 'sorted-btree';

// A CommonJS package: bundlers unwrap its default export, and Node does not.
export const SortedMap = (sortedBtree as unknown as { default?: typeof sortedBtree }).default ?? sortedBtree;
export type SortedMap<K, V> = sortedBtree<K, V>;
