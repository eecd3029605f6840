// Reading the body of a request into JSON values.
import type { MemoryGuard } from '../api/memory-guard.ts';
import { badRequest, messageOf, StatusError, tooLarge } from '../kube/errors.ts';
import { isObject, type JsonObject, omit, quote } from '../kube/json.ts';
import { type DeleteParameters, PATCH_CONTENT_TYPES, type PatchType } from '../kube/request.ts';
import type { Resource } from '../registry/resource.ts';
import type { Catalog } from '../schema/catalog/catalog.ts';
import { jsonType } from '../schema/decode-error.ts';
import { parseJson } from '../schema/json.ts';
import { normalise } from '../schema/normalise.ts';
import { unclassified } from '../schema/patch/errors.ts';
import { LARGE_BYTES } from '../transport/buffers.ts';
import type { Exchange } from '../transport/exchange.ts';
import type { Codecs } from './codecs.ts';
import { decodedSize } from './decoded-size.ts';
import { type Encoding, MEDIA_TYPES } from './negotiation.ts';

const MAX_BODY_BYTES = 3 * 1024 * 1024;

const OPEN_BRACE = 0x7b;
const NO_TYPE = "couldn't get version/kind; json parse error: ";
const TYPE_FIELDS = String.raw`struct { APIVersion string "json:\"apiVersion,omitempty\""; Kind string "json:\"kind,omitempty\"" }`;

export interface Body {
  readonly value: unknown;
  /** In bytes. */
  readonly size: number;
  /** A complaint about each key that the text holds twice. */
  readonly repeatedKeys: readonly string[];
  readonly patchType?: PatchType;
}

const mediaTypeOf = ({ headers }: Exchange): string =>
  headers['content-type']?.split(';', 1)[0]?.trim().toLowerCase() ?? '';

function unsupported(accepted: readonly string[]): StatusError {
  const message = `the body of the request was in an unknown format - accepted media types include: ${accepted.join(', ')}`;
  return new StatusError(415, 'UnsupportedMediaType', message);
}

async function readBytes(exchange: Exchange, memory: MemoryGuard): Promise<Buffer> {
  const bytes = await exchange.readBody(MAX_BODY_BYTES);
  if (bytes === undefined) throw tooLarge(`limit is ${MAX_BODY_BYTES}`);
  if (bytes.length > LARGE_BYTES)
    memory.requireRoom(decodedSize(bytes, mediaTypeOf(exchange) === MEDIA_TYPES.protobuf));
  return bytes;
}

function parseJsonBody(bytes: Buffer): Body {
  const paths: string[] = [];
  const value = parseJson(bytes.toString(), paths);
  return { value, size: bytes.length, repeatedKeys: paths.map((path) => `duplicate field ${quote(path)}`) };
}

/** Most YAML bodies are in fact JSON, and need no YAML parser. */
async function parseYamlBody(bytes: Buffer): Promise<Body> {
  if (bytes[0] === OPEN_BRACE) {
    try {
      const body = parseJsonBody(bytes);
      if (body.repeatedKeys.length === 0) return body;
    } catch {
      // It may still be YAML in flow style.
    }
  }
  const { parseYaml } = await import('../schema/yaml.ts');
  const repeatedKeys: string[] = [];
  return { value: parseYaml(bytes.toString(), repeatedKeys), size: bytes.length, repeatedKeys };
}

function unrecognised(kind: string, cause: string, bytes: Buffer): StatusError {
  const start = bytes.subarray(0, 30);
  const shown = bytes.length === 0 ? '<empty>' : start.toString(bytes[0] === OPEN_BRACE ? 'utf8' : 'hex');
  const summary = `${shown}${bytes.length > start.length ? ' ...' : ''}`;
  return badRequest(`the object provided is unrecognized (must be of type ${kind}): ${cause} (${summary})`);
}

function encodingSent(exchange: Exchange, custom: boolean): Encoding {
  const mediaType = mediaTypeOf(exchange) || MEDIA_TYPES.json;
  const offered: Encoding[] = custom ? ['json', 'yaml'] : ['json', 'yaml', 'protobuf'];
  const encoding = offered.find((each) => MEDIA_TYPES[each] === mediaType);
  if (encoding === undefined) throw unsupported(offered.map((each) => MEDIA_TYPES[each]));
  return encoding;
}

/** Why a value cannot say what kind it is, if there is a reason. */
function typeProblem(value: unknown): string | undefined {
  const mismatch = (found: unknown, place: string): string =>
    `${NO_TYPE}json: cannot unmarshal ${jsonType(found)} into Go ${place}`;
  if (!isObject(value)) return mismatch(value, `value of type ${TYPE_FIELDS}`);
  const { apiVersion } = value;
  const wrong = ['apiVersion', 'kind'].find((key) => typeof (value[key] ?? '') !== 'string');
  if (wrong) return mismatch(value[wrong], `struct field .${wrong} of type string`);
  if (typeof apiVersion === 'string' && apiVersion.indexOf('/') !== apiVersion.lastIndexOf('/')) {
    return `unexpected GroupVersion string: ${apiVersion}`;
  }
}

/** Whatever this throws has the real decoder's message. */
async function decodeObject(bytes: Buffer, encoding: Encoding, codecs: Codecs): Promise<Body & { value: JsonObject }> {
  let body: Body;
  try {
    if (encoding === 'protobuf') body = { value: codecs.protobuf.decode(bytes), size: bytes.length, repeatedKeys: [] };
    else body = encoding === 'json' ? parseJsonBody(bytes) : await parseYamlBody(bytes);
  } catch (error) {
    throw encoding === 'json' ? new Error(NO_TYPE + messageOf(error), { cause: error }) : error;
  }
  const value = body.value ?? {};
  const problem = typeProblem(value);
  if (problem) throw new Error(problem);
  return { ...body, value: value as JsonObject };
}

export async function readObject(
  exchange: Exchange,
  memory: MemoryGuard,
  codecs: Codecs,
  { kind, custom }: Resource,
): Promise<Body> {
  const bytes = await readBytes(exchange, memory);
  const encoding = encodingSent(exchange, custom);
  try {
    const body = await decodeObject(bytes, encoding, codecs);
    if (custom && !body.value.kind) throw new Error(`Object 'Kind' is missing in '${bytes.toString()}'`);
    return body;
  } catch (error) {
    throw unrecognised(kind.kind, messageOf(error), bytes);
  }
}

async function parseConfiguration(bytes: Buffer, strict: boolean): Promise<Body> {
  const body = await parseYamlBody(bytes).catch((error: unknown) => {
    throw badRequest(`error decoding YAML: ${messageOf(error)}`);
  });
  const value = body.value ?? {};
  if (!isObject(value)) {
    const cause = `json: cannot unmarshal ${jsonType(value)} into Go value of type map[string]interface {}`;
    throw badRequest(`error decoding YAML: error unmarshaling JSON: while decoding JSON: ${cause}`);
  }
  if (strict && body.repeatedKeys.length > 0) {
    const causes = ['yaml: unmarshal errors:', ...body.repeatedKeys].join('\n  ');
    throw badRequest(`error strict decoding YAML: error converting YAML to JSON: ${causes}`);
  }
  return { ...body, value };
}

export async function readPatch(
  exchange: Exchange,
  memory: MemoryGuard,
  { custom }: Resource,
  strict: boolean,
): Promise<Body> {
  const offered = (Object.keys(PATCH_CONTENT_TYPES) as PatchType[]).filter((type) => !custom || type !== 'strategic');
  const mediaType = mediaTypeOf(exchange);
  const patchType = offered.find((type) => PATCH_CONTENT_TYPES[type] === mediaType);
  if (patchType === undefined) {
    if (custom) throw unsupported(offered.map((type) => PATCH_CONTENT_TYPES[type]));
    throw new StatusError(415, 'UnsupportedMediaType', '415: Unsupported Media Type', {});
  }
  const bytes = await readBytes(exchange, memory);
  if (patchType === 'apply') return { ...(await parseConfiguration(bytes, strict)), patchType };
  try {
    return { ...parseJsonBody(bytes), patchType };
  } catch (error) {
    throw badRequest(`${patchType === 'strategic' ? '' : 'error decoding patch: '}${messageOf(error)}`);
  }
}

/** Undefined if there is no body, and the options are in the query. */
export async function readDeleteOptions(
  exchange: Exchange,
  memory: MemoryGuard,
  codecs: Codecs,
  catalog: Catalog,
): Promise<DeleteParameters | undefined> {
  const bytes = await readBytes(exchange, memory);
  if (bytes.length === 0) return undefined;
  const encoding = encodingSent(exchange, false);
  try {
    const { value } = await decodeObject(bytes, encoding, codecs);
    const shape = catalog.shape('io.k8s.apimachinery.pkg.apis.meta.v1.DeleteOptions');
    const options = normalise<DeleteParameters & { kind?: string; apiVersion?: string }>(shape, value);
    const { kind = 'DeleteOptions', apiVersion = '' } = options;
    if (kind === 'DeleteOptions') return omit(options, 'kind', 'apiVersion');
    const scheme = 'pkg/apis/meta/internalversion/scheme/register.go:27';
    throw new Error(`no kind ${quote(kind)} is registered for version ${quote(apiVersion)} in scheme ${quote(scheme)}`);
  } catch (error) {
    throw unclassified(messageOf(error));
  }
}
