// Choosing the form of an answer from the `Accept` header.
import { StatusError } from '../kube/errors.ts';
import { own } from '../kube/json.ts';

export type Encoding = 'json' | 'yaml' | 'protobuf';

export const MEDIA_TYPES: Readonly<Record<Encoding, string>> = {
  json: 'application/json',
  yaml: 'application/yaml',
  protobuf: 'application/vnd.kubernetes.protobuf',
};

const ENCODINGS: Readonly<Record<string, Encoding>> = {
  '*/*': 'json',
  'application/*': 'json',
  [MEDIA_TYPES.json]: 'json',
  [MEDIA_TYPES.yaml]: 'yaml',
  [MEDIA_TYPES.protobuf]: 'protobuf',
};

export interface MediaRange {
  readonly type: string;
  readonly parameters: ReadonlyMap<string, string>;
}

export interface Form {
  readonly encoding: Encoding;
  /** The `meta.k8s.io` kind to show the answer as, and its `apiVersion`. */
  readonly as?: { readonly kind: string; readonly apiVersion: string };
}

const PLAIN_JSON: Form = { encoding: 'json' };
const META_KINDS: readonly string[] = ['Table', 'PartialObjectMetadata', 'PartialObjectMetadataList'];

const encodingOf = (mediaType: string): Encoding | undefined => own(ENCODINGS, mediaType);

/** Best first: by quality, then exact types before wildcards, then in the client's order. */
export function mediaRanges(accept = ''): MediaRange[] {
  const ranges = accept.split(',').map((range) => {
    const [type = '', ...pairs] = range.split(';').map((part) => part.trim());
    return {
      type: type.toLowerCase(),
      parameters: new Map(pairs.map((pair) => pair.split('=', 2) as [string, string])),
    };
  });
  const quality = ({ parameters }: MediaRange): number => Number(parameters.get('q') ?? 1);
  const vagueness = ({ type }: MediaRange): number => type.split('*').length;
  return ranges.sort((a, b) => quality(b) - quality(a) || vagueness(a) - vagueness(b));
}

/** For answers that have only one shape, such as failures and discovery. Undefined if the client accepts none. */
export function preferredEncoding(accept: string | undefined): Encoding | undefined {
  if (!accept || accept === MEDIA_TYPES.json) return 'json';
  return mediaRanges(accept)
    .filter(({ parameters }) => !parameters.has('as'))
    .map(({ type }) => encodingOf(type))
    .find((encoding) => encoding !== undefined);
}

const OFFERED = Object.values(MEDIA_TYPES).join(', ');

export function notAcceptable(): StatusError {
  return new StatusError(406, 'NotAcceptable', `only the following media types are accepted: ${OFFERED}`);
}

/** A custom resource has no protobuf form, but its metadata has. */
export function negotiate(accept: string | undefined, custom: boolean): Form {
  if (!accept || accept === MEDIA_TYPES.json) return PLAIN_JSON;
  for (const { type, parameters } of mediaRanges(accept)) {
    const encoding = encodingOf(type);
    const kind = parameters.get('as');
    if (encoding === undefined) continue;
    if (kind === undefined) {
      if (encoding !== 'protobuf' || !custom) return { encoding };
      continue;
    }
    const apiVersion = `${parameters.get('g')}/${parameters.get('v')}`;
    const known = META_KINDS.includes(kind) && /^meta\.k8s\.io\/v1(beta1)?$/.test(apiVersion);
    const textOnly = kind === 'Table' || apiVersion.endsWith('beta1');
    if (known && !(textOnly && encoding === 'protobuf')) return { encoding, as: { kind, apiVersion } };
  }
  if (custom || mediaRanges(accept).some(({ type }) => encodingOf(type))) throw notAcceptable();
  throw new StatusError(406, 'NotAcceptable', `406: Not Acceptable\n\nAvailable representations: ${OFFERED}`, {});
}
