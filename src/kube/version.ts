export const KUBERNETES_VERSION = 'v1.34.3';

/** Orders API versions as discovery does: stable before beta before alpha, newest first, then any other name. */
export function compareApiVersions(a: string, b: string): number {
  const rank = (version: string): number => {
    const [, major, stage, minor = 0] = /^v(\d+)(?:(alpha|beta)(\d+))?$/.exec(version) ?? [];
    if (major === undefined) return 0;
    return (stage === undefined ? 3 : stage === 'beta' ? 2 : 1) * 1e12 + Number(major) * 1e6 + Number(minor);
  };
  return rank(b) - rank(a) || (a < b ? -1 : a > b ? 1 : 0);
}
