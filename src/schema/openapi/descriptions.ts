/**
 * What `kubectl explain` says about built-in types, by `TYPE` or `TYPE/FIELD`. The text is Kubernetes' own, so it is
 * not kept here: the build replaces this module (scripts/catalog/descriptions.ts).
 */
export const DESCRIPTIONS: Readonly<Record<string, string>> = {};
