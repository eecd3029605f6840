import { UsageError } from '../kube/errors.ts';

export interface VersionInfo {
  readonly gitVersion: string;
  readonly [field: string]: string;
}

/** What `/version` answers, for a version such as `v1.34.3` or `1.31`. */
export function versionInfo(version: string): VersionInfo {
  const [, major, minor, patch = '.0', suffix = ''] = /^v?(\d+)\.(\d+)(\.\d+)?([-+][\w.+-]+)?$/.exec(version) ?? [];
  if (major === undefined || minor === undefined) {
    throw new UsageError(`"${version}" is not a Kubernetes version; write it like 1.31 or v1.31.2`);
  }
  return {
    major,
    minor,
    emulationMajor: major,
    emulationMinor: minor,
    minCompatibilityMajor: major,
    minCompatibilityMinor: String(Number(minor) - 1),
    gitVersion: `v${major}.${minor}${patch}${suffix}`,
    gitCommit: '',
    gitTreeState: 'clean',
    buildDate: '1970-01-01T00:00:00Z',
    goVersion: `node${process.versions.node}`,
    compiler: 'v8',
    platform: 'linux/amd64',
  };
}
