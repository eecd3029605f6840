import { compareText, type JsonObject } from '../../kube/json.ts';
import type { Catalog } from '../catalog/catalog.ts';
import { defineCustomSchemas } from './custom.ts';
import { customOperations, type Operation } from './operations.ts';
import { type Dialect, SchemaSet } from './schemas.ts';
import type { Section } from './sections.ts';

interface Parameter {
  readonly name: string;
  readonly in: 'path' | 'query';
  readonly type: string;
}

const BEARER_TOKEN = {
  BearerToken: { type: 'apiKey', description: 'Bearer Token authentication', name: 'authorization', in: 'header' },
};
const STATUS_TEXTS: Readonly<Record<number, string>> = { 200: 'OK', 201: 'Created', 202: 'Accepted' };

/** `release` is the minor release that the server reports, such as `1.34`. */
export function openApiV3(catalog: Catalog, release: string, section: Section): JsonObject {
  const { paths, schemas } = describe(catalog, 'v3', [section]);
  if (section.builtIn === undefined) {
    return {
      openapi: '3.0.0',
      info: { title: 'Kubernetes CRD Swagger', version: 'v0.1.0' },
      paths,
      components: { schemas },
    };
  }
  const components = { schemas, securitySchemes: BEARER_TOKEN };
  return { openapi: '3.0.0', info: { title: 'Kubernetes', version: release }, paths, components };
}

export function openApiV2(catalog: Catalog, release: string, sections: readonly Section[]): JsonObject {
  const { paths, schemas } = describe(catalog, 'v2', sections);
  return {
    swagger: '2.0',
    info: { title: 'Kubernetes', version: release },
    paths,
    definitions: schemas,
    securityDefinitions: BEARER_TOKEN,
    security: [{ BearerToken: [] }],
  };
}

function describe(
  catalog: Catalog,
  dialect: Dialect,
  sections: readonly Section[],
): Record<'paths' | 'schemas', JsonObject> {
  const schemas = new SchemaSet(catalog, dialect);
  const paths = new Map<string, JsonObject>();
  const addPaths = (operations: readonly Operation[]): void => {
    for (const [path, onPath] of byPath(operations)) if (!paths.has(path)) paths.set(path, pathItem(onPath, schemas));
  };
  // Built-in kinds go first, so that no custom kind can take the name or the path of one.
  for (const { builtIn } of sections) addPaths(builtIn?.() ?? []);
  for (const custom of sections.flatMap((section) => section.custom)) {
    defineCustomSchemas(custom, schemas);
    addPaths(customOperations(catalog, custom));
  }
  return { paths: sortedObject(paths), schemas: sortedObject(schemas.entries()) };
}

function byPath(operations: readonly Operation[]): Map<string, Operation[]> {
  const groups = new Map<string, Operation[]>();
  for (const operation of operations) groups.set(operation.path, [...(groups.get(operation.path) ?? []), operation]);
  return groups;
}

function sortedObject(entries: Iterable<[string, unknown]>): JsonObject {
  return Object.fromEntries([...entries].sort(([a], [b]) => compareText(a, b)));
}

/** Parameters that all operations on a path share are listed once, on the path. */
function pathItem(operations: readonly Operation[], schemas: SchemaSet): JsonObject {
  const isShared = ({ name, in: place }: Parameter): boolean =>
    place === 'path' || operations.every(({ query }) => query.has(name));
  const print = (parameters: readonly Parameter[]): JsonObject[] =>
    parameters.map((parameter) => printParameter(parameter, schemas.dialect));
  const printOperation = schemas.dialect === 'v2' ? operationV2 : operationV3;

  const item: Record<string, unknown> = {};
  for (const operation of operations) {
    const parameters = parametersOf(operation);
    item.parameters = unlessEmpty(print(parameters.filter(isShared)));
    item[operation.method] = {
      tags: [operation.tag],
      description: operation.description,
      operationId: operation.id,
      ...printOperation(operation, print(parameters.filter((parameter) => !isShared(parameter))), schemas),
      'x-kubernetes-action': operation.action,
      'x-kubernetes-group-version-kind': operation.kind,
    };
  }
  return item;
}

function parametersOf({ path, query }: Operation): Parameter[] {
  return [
    ...[...path.matchAll(/\{(\w+)\}/g)].map(([, name = '']): Parameter => ({ name, in: 'path', type: 'string' })),
    ...[...query].map(([name, type]): Parameter => ({ name, in: 'query', type })),
  ].sort((a, b) => compareText(a.name, b.name));
}

function printParameter({ type, ...parameter }: Parameter, dialect: Dialect): JsonObject {
  const schema = { type, uniqueItems: true };
  return { ...parameter, required: parameter.in === 'path' || undefined, ...(dialect === 'v2' ? schema : { schema }) };
}

function operationV2(operation: Operation, parameters: readonly JsonObject[], schemas: SchemaSet): JsonObject {
  const { body, consumes, produces } = operation;
  const bodies = body
    ? [{ name: 'body', in: 'body', required: body.required || undefined, schema: schemas.refer(body.type) }]
    : [];
  return {
    consumes,
    produces,
    schemes: ['https'],
    parameters: unlessEmpty([...bodies, ...parameters]),
    responses: responses(operation, { schema: resultSchema(operation, schemas) }),
  };
}

function operationV3(operation: Operation, parameters: readonly JsonObject[], schemas: SchemaSet): JsonObject {
  const { body, consumes = [], produces } = operation;
  const content = (mediaTypes: readonly string[], schema: JsonObject): JsonObject =>
    Object.fromEntries(mediaTypes.map((mediaType) => [mediaType, { schema }]));
  return {
    parameters: unlessEmpty(parameters),
    requestBody: body && { content: content(consumes, schemas.refer(body.type)), required: body.required || undefined },
    responses: responses(operation, { content: content(produces, resultSchema(operation, schemas)) }),
  };
}

function resultSchema({ returns }: Operation, schemas: SchemaSet): JsonObject {
  return returns === undefined ? { type: 'string' } : schemas.refer(returns);
}

function responses({ statuses }: Operation, result: JsonObject): JsonObject {
  const successes = statuses.map((status) => [status, { description: STATUS_TEXTS[status], ...result }] as const);
  return { ...Object.fromEntries(successes), 401: { description: 'Unauthorized' } };
}

function unlessEmpty<T>(list: readonly T[]): readonly T[] | undefined {
  return list.length > 0 ? list : undefined;
}
