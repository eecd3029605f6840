// The volumes of one pod, as folders of this machine.
import { chmod, lstat, mkdir, realpath, stat, writeFile } from 'node:fs/promises';
import { dirname, isAbsolute, join, posix, relative } from 'node:path';
import type { ComponentContext } from '../../../client/component.ts';
import { messageOf } from '../../../kube/errors.ts';
import { claimNameOf } from '../../../kube/storage.ts';
import { minutes, seconds } from '../../../kube/time.ts';
import {
  type Container,
  type HostPathVolumeSource,
  PersistentVolume,
  PersistentVolumeClaim,
  type Volume,
  type VolumeMount,
} from '../../../kube/types.ts';
import { expand } from '../../kubelet/environment.ts';
import type { ManagedPod, VolumeFile } from '../../provider.ts';
import { ignoreMissing, makeFolder } from './files.ts';
import { refuseHostAccess } from './host-access.ts';
import { project, sameFiles } from './projected-folder.ts';

export interface Mount {
  readonly Type: 'bind';
  readonly Source: string;
  readonly Target: string;
  readonly ReadOnly: boolean;
  readonly BindOptions?: { readonly Propagation: string };
}

export interface VolumeOptions {
  readonly context: ComponentContext;
  /** Holds a folder for each PersistentVolume, named by its uid. */
  readonly claims: string;
  readonly allowHostAccess: boolean;
}

export const bind = (Source: string, Target: string, ReadOnly = false): Mount => ({
  Type: 'bind',
  Source,
  Target,
  ReadOnly,
});

const OPEN_TO_ALL = 0o777;
const TOKEN_RENEWED_AT = 0.8;
const LONGEST_TOKEN_WAIT = minutes(24 * 60);
const RENEWAL_RETRY = seconds(10);
const PROPAGATIONS: Readonly<Record<string, string>> = { HostToContainer: 'rslave', Bidirectional: 'rshared' };

const isFilledFromApi = ({ configMap, secret, downwardAPI, projected }: Volume): boolean =>
  (configMap ?? secret ?? downwardAPI ?? projected) !== undefined;

export const drawsOn = ({ configMap, secret, projected }: Volume, name: string): boolean =>
  configMap?.name === name ||
  secret?.secretName === name ||
  projected?.sources?.some((source) => source.configMap?.name === name || source.secret?.name === name) === true;

export const showsPod = ({ downwardAPI, projected }: Volume): boolean =>
  downwardAPI !== undefined || projected?.sources?.some((source) => source.downwardAPI) === true;

function renewalDelayOf({ projected }: Volume): number | undefined {
  const lives = (projected?.sources ?? []).flatMap(({ serviceAccountToken: token }) =>
    token ? [seconds(token.expirationSeconds ?? 3600)] : [],
  );
  return lives.length === 0 ? undefined : Math.min(Math.min(...lives) * TOKEN_RENEWED_AT, LONGEST_TOKEN_WAIT);
}

async function hostPathOf({ path, type = '' }: HostPathVolumeSource): Promise<string> {
  const found = await stat(path).catch(ignoreMissing);
  if (found === undefined && type === 'FileOrCreate') await writeFile(path, '', { mode: 0o644 });
  else if (found === undefined && (type === '' || type === 'DirectoryOrCreate')) await makeFolder(path, 0o755);
  else if (type.startsWith('Directory') && !found?.isDirectory())
    throw new Error(`hostPath type check failed: ${path} is not a directory`);
  else if (type.startsWith('File') && !found?.isFile())
    throw new Error(`hostPath type check failed: ${path} is not a file`);
  return path;
}

/** The engine would follow a link that a container has planted, and mount whatever of this machine it names. */
async function descend(root: string, parts: readonly string[]): Promise<string> {
  let path = root;
  for (const part of parts) {
    path = join(path, part);
    const found = await lstat(path).catch(ignoreMissing);
    if (found?.isSymbolicLink()) throw new Error(`subPath ${relative(root, path)} is a symbolic link`);
    if (found === undefined) await mkdir(path).then(() => chmod(path, OPEN_TO_ALL));
  }
  return path;
}

export class PodVolumes {
  readonly #managed: ManagedPod;
  readonly #folder: string;
  readonly #options: VolumeOptions;
  readonly #written = new Map<string, readonly VolumeFile[]>();
  /** Tokens expire in wall time, so these are not the cluster's timers. */
  readonly #renewals = new Map<string, NodeJS.Timeout>();
  #writing: Promise<unknown> = Promise.resolve();
  #stopped = false;

  constructor(managed: ManagedPod, folder: string, options: VolumeOptions) {
    this.#managed = managed;
    this.#folder = folder;
    this.#options = options;
  }

  /** Fills the container's volumes, and keeps them up to date from then on. */
  async fill({ volumeMounts = [] }: Container): Promise<void> {
    for (const volume of this.#managed.pod.spec.volumes ?? []) {
      const isNew = isFilledFromApi(volume) && !this.#written.has(volume.name);
      if (isNew && volumeMounts.some(({ name }) => name === volume.name)) await this.#write(volume);
    }
  }

  async mountsFor(container: Container, env: ReadonlyMap<string, string>): Promise<Mount[]> {
    if (container.volumeDevices?.length) throw new Error('the Docker provider does not support volumeDevices');
    await this.fill(container);
    const mounts: Mount[] = [];
    for (const mount of container.volumeMounts ?? []) mounts.push(await this.#mountFor(mount, env));
    await this.#makeMountPoints(mounts);
    return mounts;
  }

  /** Writes afresh those of the filled volumes that a change concerns. */
  refresh(isConcerned: (volume: Volume) => boolean): void {
    for (const volume of this.#managed.pod.spec.volumes ?? []) {
      if (this.#written.has(volume.name) && isConcerned(volume)) this.#rewrite(volume);
    }
  }

  /** Resolves once nothing more is written. */
  async stop(): Promise<void> {
    this.#stopped = true;
    await this.#writing;
    for (const timer of this.#renewals.values()) clearTimeout(timer);
  }

  async #mountFor(mount: VolumeMount, env: ReadonlyMap<string, string>): Promise<Mount> {
    const { name, mountPath, readOnly, subPath = '', subPathExpr, mountPropagation = '' } = mount;
    const volume = this.#managed.pod.spec.volumes?.find((each) => each.name === name);
    if (volume === undefined) throw new Error(`cannot find volume "${name}"`);
    const below = subPathExpr ? expand(subPathExpr, env) : subPath;
    const parts = below.split('/').filter((part) => part !== '' && part !== '.');
    if (isAbsolute(below) || parts.includes('..')) throw new Error(`subPath ${below} leads out of volume "${name}"`);
    const root = await this.#rootOf(volume);
    const isOurs = isFilledFromApi(volume);
    // No container can write to a filled volume, so the links in it are ours.
    const linked = isOurs ? await realpath(join(root, ...parts)).catch(ignoreMissing) : undefined;
    const source = linked ?? (await descend(root, parts));
    const Propagation = PROPAGATIONS[mountPropagation];
    return {
      ...bind(source, posix.resolve('/', mountPath), isOurs || readOnly || volume.persistentVolumeClaim?.readOnly),
      ...(Propagation && { BindOptions: { Propagation } }),
    };
  }

  async #rootOf(volume: Volume): Promise<string> {
    const claim = claimNameOf(this.#managed.pod, volume);
    if (claim !== undefined) return this.#rootOfClaim(claim);
    if (volume.hostPath) return hostPathOf(volume.hostPath);
    if (!volume.emptyDir && !isFilledFromApi(volume)) {
      const kind = Object.keys(volume).find((key) => key !== 'name');
      throw new Error(`volume "${volume.name}": the Docker provider does not support ${kind} volumes`);
    }
    const root = join(this.#folder, volume.name);
    await makeFolder(root, OPEN_TO_ALL);
    return root;
  }

  async #rootOfClaim(name: string): Promise<string> {
    const { context, claims, allowHostAccess } = this.#options;
    const claim = await context.client.get(PersistentVolumeClaim, {
      namespace: this.#managed.pod.metadata.namespace,
      name,
    });
    const { metadata, spec } = await context.client.get(PersistentVolume, { name: claim.spec.volumeName ?? '' });
    const onHost = spec.hostPath ?? (spec.local && { path: spec.local.path, type: 'Directory' });
    if (onHost && !allowHostAccess) refuseHostAccess([`the host path of PersistentVolume "${metadata.name}"`]);
    if (onHost) return hostPathOf(onHost);
    const root = join(claims, metadata.uid);
    await makeFolder(root, OPEN_TO_ALL);
    return root;
  }

  /** The engine cannot make a mount point inside a read-only mount. */
  async #makeMountPoints(mounts: readonly Mount[]): Promise<void> {
    const filled = [...this.#written.keys()].map((name) => join(this.#folder, name));
    for (const outer of mounts.filter(({ Source }) => filled.includes(Source))) {
      for (const { Source, Target } of mounts.filter((inner) => inner.Target.startsWith(`${outer.Target}/`))) {
        const point = join(outer.Source, posix.relative(outer.Target, Target));
        const isFolder = (await stat(Source)).isDirectory();
        if (await lstat(point).catch(ignoreMissing)) continue;
        await makeFolder(isFolder ? point : dirname(point), 0o755);
        if (!isFolder) await writeFile(point, '');
      }
    }
  }

  #rewrite(volume: Volume): void {
    this.#write(volume).catch((error: unknown) => {
      const { metadata } = this.#managed.pod;
      this.#options.context.logger.debug(`pod ${metadata.name}: volume ${volume.name}: ${messageOf(error)}`);
      this.#renewAfter(volume, RENEWAL_RETRY);
    });
  }

  #renewAfter(volume: Volume, delay: number | undefined): void {
    clearTimeout(this.#renewals.get(volume.name));
    if (delay === undefined || this.#stopped) return;
    this.#renewals.set(volume.name, setTimeout(() => this.#rewrite(volume), delay).unref());
  }

  #write(volume: Volume): Promise<void> {
    const { name } = volume;
    const written = this.#writing.then(async () => {
      if (this.#stopped) return;
      const files = (await this.#managed.volumeFiles(name)) ?? [];
      const fsGroup = this.#managed.pod.spec.securityContext?.fsGroup;
      if (!sameFiles(files, this.#written.get(name))) await project(join(this.#folder, name), files, fsGroup);
      this.#written.set(name, files);
      this.#renewAfter(volume, renewalDelayOf(volume));
    });
    this.#writing = written.catch(() => {});
    return this.#options.context.clock.track(written);
  }
}
