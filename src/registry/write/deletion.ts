// What a DELETE does to an object, as a pure decision.
import { conflict } from '../../kube/errors.ts';
import { copyWith, equal, withField } from '../../kube/json.ts';
import type { DeleteParameters } from '../../kube/request.ts';
import { seconds, timestamp } from '../../kube/time.ts';
import type { KubeObject, StoredMeta } from '../../kube/types.ts';
import type { RegistryRequest } from '../request.ts';
import type { Strategy } from '../strategy.ts';

export interface Deletion {
  /** The object as it must first be written; the same object if it needs no write. */
  readonly marked: KubeObject;
  readonly removes: boolean;
}

const ORPHAN = 'orphan';
const FOREGROUND = 'foregroundDeletion';
const POLICY_FINALIZERS: Readonly<Record<string, string>> = { Orphan: ORPHAN, Foreground: FOREGROUND };

const isCascade = (finalizer: string): boolean => finalizer === ORPHAN || finalizer === FOREGROUND;

export function requirePreconditions({ resource, call }: RegistryRequest, { metadata }: KubeObject): void {
  const { uid, resourceVersion } = call.parameters.preconditions ?? {};
  const refuse = (field: string, wanted: string, found: string, guess: string): never => {
    // A kind that begins its own deletion makes this check itself, in the store's words.
    if (resource.strategy.beginDeletion) {
      const failure = `Precondition failed: ${field} in precondition: ${wanted}, ${field} in object meta: ${found}`;
      throw conflict(resource.kind, call.name, failure);
    }
    const cause = `the ${field} in the precondition (${wanted}) does not match the ${field} in record (${found}). The object might have been ${guess}`;
    throw conflict({ group: resource.kind.group, plural: resource.kind.kind }, call.name, cause);
  };
  if (uid !== undefined && uid !== metadata.uid) refuse('UID', uid, metadata.uid, 'deleted and then recreated');
  if (resourceVersion !== undefined && resourceVersion !== metadata.resourceVersion) {
    refuse('ResourceVersion', resourceVersion, metadata.resourceVersion, 'modified');
  }
}

/** The garbage collector's finalizer: from the options, or else one that is already there, or else the kind's default. */
function withCascade(metadata: StoredMeta, options: DeleteParameters, { cascade }: Strategy): StoredMeta {
  if (cascade === 'never') return metadata;
  const { finalizers = [] } = metadata;
  const { orphanDependents, propagationPolicy } = options;
  const policy = orphanDependents === undefined ? propagationPolicy : orphanDependents ? 'Orphan' : 'Background';
  const wanted = policy ? POLICY_FINALIZERS[policy] : (finalizers.find(isCascade) ?? cascade);
  if (equal(finalizers.filter(isCascade), wanted ? [wanted] : [])) return metadata;
  const changed = [...finalizers.filter((finalizer) => !isCascade(finalizer)), ...(wanted ? [wanted] : [])];
  return withField(metadata, 'finalizers', changed.length > 0 ? changed : undefined);
}

function endingAt(metadata: StoredMeta, time: number, gracePeriod: number): StoredMeta {
  const { deletionTimestamp, generation } = metadata;
  const mark = { deletionTimestamp: timestamp(time), deletionGracePeriodSeconds: gracePeriod };
  return copyWith(
    metadata,
    deletionTimestamp || !generation ? mark : Object.assign(mark, { generation: generation + 1 }),
  );
}

/** A later DELETE may shorten a grace period, which still counts from the first. */
function shortened(metadata: StoredMeta, gracePeriod: number, now: number): StoredMeta {
  const began = Date.parse(metadata.deletionTimestamp ?? '') - seconds(metadata.deletionGracePeriodSeconds ?? 0);
  const end = began + seconds(gracePeriod);
  return end < now ? endingAt(metadata, now, Math.min(gracePeriod, 1)) : endingAt(metadata, end, gracePeriod);
}

export function planDeletion(request: RegistryRequest, object: KubeObject): Deletion {
  const { strategy } = request.resource;
  const options = request.call.parameters;
  const now = request.services.clock.now();
  const asked =
    options.gracePeriodSeconds !== undefined && options.gracePeriodSeconds < 0 ? 1 : options.gracePeriodSeconds;
  const { deletionTimestamp, deletionGracePeriodSeconds: running } = object.metadata;
  let metadata = withCascade(object.metadata, options, strategy);

  if (!deletionTimestamp && strategy.beginDeletion) {
    const begun = { ...object, metadata: { ...metadata, deletionTimestamp: timestamp(now) } };
    return { marked: strategy.beginDeletion(begun, options, request), removes: false };
  }
  if (strategy.isHeld?.(object)) return { marked: object, removes: false };

  if (strategy.gracePeriod && !deletionTimestamp) {
    const gracePeriod = strategy.gracePeriod(object, asked);
    metadata = endingAt(metadata, now + seconds(gracePeriod), gracePeriod);
  } else if (strategy.gracePeriod && running) {
    if (asked === undefined || asked >= running) return { marked: object, removes: false };
    metadata = shortened(metadata, asked, now);
  } else if (metadata.finalizers?.length) {
    metadata = endingAt(metadata, Math.min(now, deletionTimestamp ? Date.parse(deletionTimestamp) : now), 0);
  } else {
    return { marked: object, removes: true };
  }
  return {
    marked: equal(metadata, object.metadata) ? object : withField(object, 'metadata', metadata),
    removes: !metadata.finalizers?.length && !metadata.deletionGracePeriodSeconds,
  };
}
