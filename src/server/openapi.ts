import { createHash } from 'node:crypto';
import manifest from '../../package.json' with { type: 'json' };
import { compareText, isEmpty } from '../kube/json.ts';
import type { CustomResourceDefinition } from '../kube/types.ts';
import type { Catalog } from '../schema/catalog/catalog.ts';
import { DESCRIPTIONS } from '../schema/openapi/descriptions.ts';
import { openApiV2, openApiV3 } from '../schema/openapi/documents.ts';
import { encodeGnostic } from '../schema/openapi/gnostic.ts';
import { type Section, sectionsOf } from '../schema/openapi/sections.ts';
import { mediaRanges } from './negotiation.ts';

export interface OpenApiOptions {
  readonly catalog: Catalog;
  /** The version that the server reports, such as `v1.34.3`. */
  readonly version: string;
  readonly definitions: () => readonly CustomResourceDefinition[];
  readonly pathPrefix?: string;
}

export interface OpenApiRequest {
  readonly path: string;
  readonly query: URLSearchParams;
  readonly accept?: string | undefined;
  readonly ifNoneMatch?: string | undefined;
}

export interface OpenApiAnswer {
  readonly status: number;
  readonly headers: Readonly<Record<string, string>>;
  readonly body: Buffer;
}

/** All that is published for one set of definitions. */
interface Edition {
  readonly definitions: readonly CustomResourceDefinition[];
  /** By the path of their document. */
  readonly sections: ReadonlyMap<string, Section & { readonly hash: string }>;
  readonly hash: string;
}

const V2 = '/openapi/v2';
const V3 = '/openapi/v3';
const JSON_TYPE = 'application/json';
const PROTOBUF_TYPE = 'application/com.github.proto-openapi.spec.v2.v1.0+protobuf';
const NO_BODY = Buffer.alloc(0);
/** Clients cache documents by hash, so the hash must change with the program that writes them. */
const GENERATOR = [manifest.version, isEmpty(DESCRIPTIONS)];

/** Serves /openapi. A document is generated when it is first asked for, and kept until its definitions change. */
export class OpenApiRoutes {
  readonly #catalog: Catalog;
  readonly #release: string;
  readonly #definitions: OpenApiOptions['definitions'];
  readonly #pathPrefix: string;
  /** By the hash of their content, and then by media type. */
  readonly #bodies = new Map<string, Map<string, Buffer>>();
  readonly #specHashes = new WeakMap<object, string>();
  #edition: Edition | undefined;

  constructor({ catalog, version, definitions, pathPrefix = '' }: OpenApiOptions) {
    this.#pathPrefix = pathPrefix;
    this.#catalog = catalog;
    this.#release = /\d+\.\d+/.exec(version)?.[0] ?? version;
    this.#definitions = definitions;
  }

  /** Undefined if the path is not one of ours. */
  async answer(request: OpenApiRequest): Promise<OpenApiAnswer | undefined> {
    if (request.path === V2) return this.#wholeApi(request);
    if (request.path === V3) return this.#index(request);
    return request.path.startsWith(`${V3}/`) ? this.#section(request) : undefined;
  }

  #wholeApi(request: OpenApiRequest): OpenApiAnswer {
    const { sections, hash } = this.#currentEdition();
    const type = chooseType(request.accept, [JSON_TYPE, PROTOBUF_TYPE]);
    if (type === undefined) return empty(406);
    return this.#content(request, hash, type, () => {
      const document = openApiV2(this.#catalog, this.#release, [...sections.values()]);
      return type === JSON_TYPE ? jsonBytes(document) : encodeGnostic(document);
    });
  }

  #index(request: OpenApiRequest): OpenApiAnswer {
    const { sections, hash } = this.#currentEdition();
    // The real server does not name a type here, so Go guesses this one.
    return this.#content(request, hash, 'text/plain; charset=utf-8', () => {
      const links = [...sections]
        .sort(([a], [b]) => compareText(a, b))
        .map(([path, section]) => [
          path.slice(V3.length + 1),
          { serverRelativeURL: `${this.#pathPrefix}${path}?hash=${section.hash}` },
        ]);
      return jsonBytes({ paths: Object.fromEntries(links) });
    });
  }

  #section(request: OpenApiRequest): OpenApiAnswer {
    const section = this.#currentEdition().sections.get(request.path);
    if (section === undefined) return empty(404);
    if (chooseType(request.accept, [JSON_TYPE]) === undefined) return empty(406);
    const wanted = request.query.get('hash');
    if (wanted && wanted !== section.hash)
      return empty(301, { location: `${this.#pathPrefix}${request.path}?hash=${section.hash}` });
    const answer = this.#content(request, section.hash, JSON_TYPE, () =>
      jsonBytes(openApiV3(this.#catalog, this.#release, section)),
    );
    if (!wanted) return answer;
    // Go's HTTP cache ignores `immutable`, and keeps an answer only for as long as it is told to.
    return { ...answer, headers: { ...answer.headers, 'cache-control': 'public, immutable, max-age=31536000' } };
  }

  #content({ ifNoneMatch }: OpenApiRequest, hash: string, type: string, generate: () => Buffer): OpenApiAnswer {
    const headers = { etag: `"${hash}"`, vary: 'Accept' };
    if (ifNoneMatch === '*' || ifNoneMatch?.includes(headers.etag)) return empty(304, headers);
    const byType = this.#bodies.get(hash) ?? new Map<string, Buffer>();
    const body = byType.get(type) ?? generate();
    this.#bodies.set(hash, byType.set(type, body));
    return { status: 200, headers: { ...headers, 'content-type': type }, body };
  }

  #currentEdition(): Edition {
    const definitions = this.#definitions();
    const known = this.#edition;
    if (
      known?.definitions.length === definitions.length &&
      known.definitions.every((each, i) => each === definitions[i])
    ) {
      return known;
    }
    const sections = new Map(
      [...sectionsOf(this.#catalog, definitions)].map(([path, section]) => [
        V3 + path,
        { ...section, hash: this.#hashOf(path, section) },
      ]),
    );
    const hashes = [...sections.values()].map(({ hash }) => hash).sort();
    const hash = digest(hashes);
    const current = new Set([...hashes, hash]);
    for (const key of this.#bodies.keys()) if (!current.has(key)) this.#bodies.delete(key);
    this.#edition = { definitions: [...definitions], sections, hash };
    return this.#edition;
  }

  /** A hash of what a document is made from, so that the index needs no document to be generated. */
  #hashOf(path: string, { custom }: Section): string {
    const specs = custom.map(({ spec }) => {
      const hash = this.#specHashes.get(spec) ?? digest(spec);
      this.#specHashes.set(spec, hash);
      return hash;
    });
    return digest([path, this.#release, GENERATOR, specs.sort()]);
  }
}

function digest(value: unknown): string {
  return createHash('sha512').update(JSON.stringify(value)).digest('hex').toUpperCase();
}

function jsonBytes(value: unknown): Buffer {
  return Buffer.from(JSON.stringify(value));
}

function empty(status: number, headers: OpenApiAnswer['headers'] = {}): OpenApiAnswer {
  return { status, headers, body: NO_BODY };
}

/** The offer that the client likes best. kubectl writes an `@` into the protobuf type, which answers must not have. */
function chooseType(accept: string | undefined, offers: readonly string[]): string | undefined {
  return mediaRanges(accept || '*/*')
    .map(({ type }) => type.replace('@', '.'))
    .map((type) => (type === '*/*' || type === 'application/*' ? offers[0] : offers.find((offer) => offer === type)))
    .find((offer) => offer !== undefined);
}
