// Reading the body of a request into JSON values.
import { badRequest, messageOf, StatusError, tooLarge } from '../kube/errors.ts';
import { omit, quote } from '../kube/json.ts';
import { type DeleteParameters, PATCH_CONTENT_TYPES, type PatchType } from '../kube/request.ts';
import type { Resource } from '../registry/resource.ts';
import type { Catalog } from '../schema/catalog/catalog.ts';
import { parseJson } from '../schema/json.ts';
import { normalise } from '../schema/normalise.ts';
import type { Exchange } from '../transport/exchange.ts';
import type { Codecs } from './codecs.ts';
import { encodingOf, MEDIA_TYPES } from './negotiation.ts';

export const MAX_BODY_BYTES = 3 * 1024 * 1024;

export interface Body {
  readonly value: unknown;
  readonly duplicateFields: readonly string[];
  readonly patchType?: PatchType;
}

const mediaTypeOf = ({ headers }: Exchange): string =>
  headers['content-type']?.split(';', 1)[0]?.trim().toLowerCase() ?? '';

function unsupported(accepted: readonly string[]): StatusError {
  const message = `the body of the request was in an unknown format - accepted media types include: ${accepted.join(', ')}`;
  return new StatusError(415, 'UnsupportedMediaType', message);
}

export async function readBytes(exchange: Exchange): Promise<Buffer> {
  const bytes = await exchange.readBody(MAX_BODY_BYTES);
  if (bytes === undefined) throw tooLarge(`limit is ${MAX_BODY_BYTES}`);
  return bytes;
}

/** Most YAML bodies are in fact JSON, and need no YAML parser. */
async function parseYamlBody(text: string, duplicates: string[]): Promise<unknown> {
  if (text.startsWith('{')) {
    try {
      return parseJson(text, duplicates);
    } catch {
      // It may still be YAML in flow style.
    }
  }
  const { parseYaml } = await import('../schema/yaml.ts');
  return parseYaml(text, duplicates);
}

function unrecognised(kind: string, cause: string, bytes: Buffer): StatusError {
  const start = bytes.subarray(0, 30);
  const shown = bytes.length === 0 ? '<empty>' : start.toString(bytes[0] === 0x7b ? 'utf8' : 'hex');
  const summary = `${shown}${bytes.length > start.length ? ' ...' : ''}`;
  return badRequest(`the object provided is unrecognized (must be of type ${kind}): ${cause} (${summary})`);
}

async function decodeObject(
  exchange: Exchange,
  bytes: Buffer,
  codecs: Codecs,
  kind: string,
  custom: boolean,
): Promise<Body> {
  const encoding = encodingOf(mediaTypeOf(exchange) || MEDIA_TYPES.json);
  if (encoding === undefined || (encoding === 'protobuf' && custom)) {
    throw unsupported(Object.values(MEDIA_TYPES).slice(0, custom ? 2 : 3));
  }
  const duplicateFields: string[] = [];
  try {
    if (encoding === 'protobuf') return { value: codecs.protobuf.decode(bytes), duplicateFields };
    const text = bytes.toString();
    const value = encoding === 'json' ? parseJson(text, duplicateFields) : await parseYamlBody(text, duplicateFields);
    return { value, duplicateFields };
  } catch (error) {
    const stage = encoding === 'json' ? "couldn't get version/kind; json parse error: " : '';
    throw unrecognised(kind, `${stage}${messageOf(error)}`, bytes);
  }
}

export async function readObject(exchange: Exchange, codecs: Codecs, { kind, custom }: Resource): Promise<Body> {
  return decodeObject(exchange, await readBytes(exchange), codecs, kind.kind, custom);
}

export async function readPatch(exchange: Exchange, { custom }: Resource): Promise<Body> {
  const offered = (Object.keys(PATCH_CONTENT_TYPES) as PatchType[]).filter((type) => !custom || type !== 'strategic');
  const mediaType = mediaTypeOf(exchange);
  const patchType = offered.find((type) => PATCH_CONTENT_TYPES[type] === mediaType);
  if (patchType === undefined) {
    if (custom) throw unsupported(offered.map((type) => PATCH_CONTENT_TYPES[type]));
    throw new StatusError(415, 'UnsupportedMediaType', '415: Unsupported Media Type', {});
  }
  const text = (await readBytes(exchange)).toString();
  const duplicateFields: string[] = [];
  try {
    const value = patchType === 'apply' ? await parseYamlBody(text, duplicateFields) : parseJson(text, duplicateFields);
    return { value, duplicateFields, patchType };
  } catch (error) {
    throw badRequest(`error decoding ${patchType === 'apply' ? 'YAML' : 'patch'}: ${messageOf(error)}`);
  }
}

/** Undefined if there is no body, and the options are in the query. */
export async function readDeleteOptions(
  exchange: Exchange,
  codecs: Codecs,
  catalog: Catalog,
): Promise<DeleteParameters | undefined> {
  const bytes = await readBytes(exchange);
  if (bytes.length === 0) return undefined;
  const { value } = await decodeObject(exchange, bytes, codecs, 'DeleteOptions', false);
  try {
    const shape = catalog.shape('io.k8s.apimachinery.pkg.apis.meta.v1.DeleteOptions');
    const options = normalise<DeleteParameters & { kind?: string; apiVersion?: string }>(shape, value);
    if ((options.kind ?? 'DeleteOptions') === 'DeleteOptions') return omit(options, 'kind', 'apiVersion');
    throw new Error(`decoded object cannot be converted to DeleteOptions: it is a ${quote(options.kind ?? '')}`);
  } catch (error) {
    throw badRequest(messageOf(error));
  }
}
