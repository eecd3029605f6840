// Finding and pulling images.
import { createInterface } from 'node:readline';
import type { ComponentContext } from '../../../client/component.ts';
import { isObject, valueAt } from '../../../kube/json.ts';
import { type Container, type Pod, Secret } from '../../../kube/types.ts';
import type { PulledImage } from '../../provider.ts';
import { type Engine, tolerate } from './engine.ts';

export interface Image {
  readonly Id: string;
  readonly RepoDigests?: readonly string[] | null;
  readonly Config?: { readonly User?: string; readonly StopSignal?: string } | null;
}

interface Login {
  readonly auth?: string;
  readonly username?: string;
  readonly password?: string;
}

/** Strict enough that a name cannot reach another path of the engine. */
const REFERENCE = /^[a-z\d][\w.:@-]*(?:\/[a-z\d][\w.:@-]*)*$/i;
const DEFAULT_REGISTRY = 'docker.io';

export async function findImage(engine: Engine, name = ''): Promise<Image | undefined> {
  if (!REFERENCE.test(name)) throw new Error(`couldn't parse image name "${name}": invalid reference format`);
  return engine.call<Image>('GET', `/images/${name}/json`).catch(tolerate(404));
}

export const imageIdOf = ({ Id, RepoDigests }: Image): string => RepoDigests?.[0] ?? Id;

const registryOf = (name: string): string => /^([^/]*[.:][^/]*|localhost)\//.exec(name)?.[1] ?? DEFAULT_REGISTRY;

const registryOfKey = (key: string): string =>
  key.replace(/^https?:\/\/|\/.*$/g, '').replace(/^index\.docker\.io$/, DEFAULT_REGISTRY);

function loginsIn({ data = {} }: Secret): [string, Login][] {
  const { '.dockerconfigjson': current, '.dockercfg': legacy = '' } = data;
  try {
    const document: unknown = JSON.parse(Buffer.from(current ?? legacy, 'base64').toString());
    const logins = current ? valueAt(document, ['auths']) : document;
    return Object.entries(isObject(logins) ? logins : {}).filter((pair): pair is [string, Login] => isObject(pair[1]));
  } catch {
    return [];
  }
}

/** The header that carries the first of the pod's logins to this image's registry. */
function authorizationFor(
  { informers }: ComponentContext,
  { metadata, spec }: Pod,
  image: string,
): Record<string, string> {
  const serveraddress = registryOf(image);
  const [, login] =
    (spec.imagePullSecrets ?? [])
      .flatMap(({ name = '' }) => informers.of(Secret).get({ namespace: metadata.namespace, name }) ?? [])
      .flatMap(loginsIn)
      .find(([key]) => registryOfKey(key) === serveraddress) ?? [];
  if (login === undefined) return {};
  const [, username = login.username, password = login.password] =
    /^([^:]*):(.*)$/s.exec(Buffer.from(String(login.auth ?? ''), 'base64').toString()) ?? [];
  const encoded = Buffer.from(JSON.stringify({ username, password, serveraddress })).toString('base64');
  return { 'x-registry-auth': encoded.replaceAll('+', '-').replaceAll('/', '_') };
}

export async function pullImage(
  engine: Engine,
  context: ComponentContext,
  pod: Pod,
  { image = '', imagePullPolicy }: Container,
): Promise<PulledImage> {
  if ((await findImage(engine, image)) && imagePullPolicy !== 'Always') return { downloaded: false };
  if (imagePullPolicy === 'Never') throw new Error(`there is no image ${image}`);
  // Given no tag, the engine would pull every one.
  const query = { fromImage: /[:@][^/]*$/.test(image) ? image : `${image}:latest` };
  const headers = authorizationFor(context, pod, image);
  const progress = await engine.open('POST', '/images/create', { query, headers, signal: context.signal });
  for await (const line of createInterface(progress)) {
    const failure = line.trim() === '' ? undefined : valueAt(JSON.parse(line), ['error']);
    if (typeof failure === 'string') throw new Error(failure);
  }
  return { downloaded: true };
}
