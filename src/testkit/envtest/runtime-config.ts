// kube-apiserver's --runtime-config. All that we have is on by default, so it can only take away.
import { joinApiVersion } from '../../kube/kind.ts';
import type { ApiResource } from '../../schema/catalog/catalog.ts';
import { booleanOf } from './flags.ts';

export interface RuntimeConfig {
  readonly serves: (resource: ApiResource) => boolean;
  /** The keys that ask for something that we do not have. */
  readonly unmet: readonly string[];
}

/** The keys that cover a resource, the strongest first. Every version that we have is a stable one. */
function keysOf({ group, version, plural }: ApiResource): string[] {
  const apiVersion = joinApiVersion(group, version);
  return [`${apiVersion}/${plural}`, apiVersion, 'api/ga', 'api/all'];
}

/** The core group may be written as `v1`, `/v1` or `api/v1`. */
const canonical = (key: string): string => key.replace(/^(api)?\/(?=v\d)/, '').replace(/\/$/, '');

export function readRuntimeConfig(pairs: ReadonlyMap<string, string>, all: readonly ApiResource[]): RuntimeConfig {
  const choices = new Map(
    [...pairs].map(([key, value]) => [canonical(key), value === '' || booleanOf(value, `--runtime-config ${key}`)]),
  );
  const known = new Set(all.flatMap(keysOf));
  // `api/all` asks for the alpha and beta versions too.
  known.delete('api/all');
  return {
    serves: (resource) =>
      keysOf(resource)
        .map((key) => choices.get(key))
        .find((choice) => choice !== undefined) ?? true,
    unmet: [...choices].flatMap(([key, on]) => (on && !known.has(key) ? [key] : [])),
  };
}
