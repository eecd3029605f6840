// OpenAPI v2 in the protobuf form that kubectl asks for. The numbers are those of gnostic's `openapi.v2.Document`,
// as far as our documents need them.
import type { JsonObject } from '../../kube/json.ts';
import { DELIMITED, FIXED64, tagOf, VARINT, Writer } from '../protobuf/wire.ts';

/** Writes a value as the field with this number. */
type Field = (writer: Writer, number: number, value: unknown) => void;
type Layout = Readonly<Record<string, readonly [number: number, field: Field]>>;

const text: Field = (writer, number, value) => {
  writer.varint(tagOf(number, DELIMITED));
  writer.string(value as string);
};

/** Also for booleans. */
const integer: Field = (writer, number, value) => {
  writer.varint(tagOf(number, VARINT));
  writer.varint(Number(value));
};

const double: Field = (writer, number, value) => {
  writer.varint(tagOf(number, FIXED64));
  writer.double(value as number);
};

function nested(write: (writer: Writer, value: unknown) => void): Field {
  return (writer, number, value) => {
    writer.varint(tagOf(number, DELIMITED));
    const start = writer.begin();
    write(writer, value);
    writer.end(start);
  };
}

/** A message that only holds the value, as this field. gnostic wraps every union and collection so. */
function inside(number: number, field: Field): Field {
  return nested((writer, value) => field(writer, number, value));
}

function repeated(field: Field): Field {
  return (writer, number, items) => {
    for (const item of items as unknown[]) field(writer, number, item);
  };
}

function choose(fieldFor: (value: unknown) => Field): Field {
  return (writer, number, value) => fieldFor(value)(writer, number, value);
}

/** The entries of an object, as messages of a name and a value. */
function entries(field: Field): Field {
  const entry = nested((writer, pair) => {
    const [name, value] = pair as [string, unknown];
    text(writer, 1, name);
    field(writer, 2, value);
  });
  return (writer, number, object) => {
    for (const pair of Object.entries(object as JsonObject)) entry(writer, number, pair);
  };
}

/** Any value travels as YAML, of which JSON is a subset. */
const anyValue = inside(2, (writer, number, value) => text(writer, number, JSON.stringify(value)));
const extensionEntries = entries(anyValue);

/** `extensions` is the number of the field for keys that start with `x-`. */
function writeFields(writer: Writer, object: JsonObject, layout: Layout, extensions?: number): void {
  for (const [key, value] of Object.entries(object)) {
    if (value === undefined) continue;
    const slot = layout[key];
    if (slot !== undefined) slot[1](writer, slot[0], value);
    else if (extensions !== undefined && key.startsWith('x-')) extensionEntries(writer, extensions, { [key]: value });
  }
}

function message(layout: Layout, extensions?: number): Field {
  return nested((writer, value) => writeFields(writer, value as JsonObject, layout, extensions));
}

const subschema = choose(() => schema);
const schemaOrFlag = { schema: inside(1, subschema), flag: inside(2, integer) };
const schema: Field = message(
  {
    $ref: [1, text],
    format: [2, text],
    title: [3, text],
    description: [4, text],
    multipleOf: [6, double],
    maximum: [7, double],
    exclusiveMaximum: [8, integer],
    minimum: [9, double],
    exclusiveMinimum: [10, integer],
    maxLength: [11, integer],
    minLength: [12, integer],
    pattern: [13, text],
    maxItems: [14, integer],
    minItems: [15, integer],
    uniqueItems: [16, integer],
    maxProperties: [17, integer],
    minProperties: [18, integer],
    required: [19, repeated(text)],
    enum: [20, repeated(anyValue)],
    additionalProperties: [
      21,
      choose((value) => (typeof value === 'boolean' ? schemaOrFlag.flag : schemaOrFlag.schema)),
    ],
    type: [22, inside(1, text)],
    items: [23, inside(1, subschema)],
    properties: [25, inside(1, entries(subschema))],
  },
  31,
);

const PLAIN_PARAMETER: Layout = { required: [1, integer], in: [2, text], name: [4, text] };
const PARAMETERS = {
  body: inside(1, message({ name: [2, text], in: [3, text], required: [4, integer], schema: [5, schema] })),
  query: inside(2, inside(3, message({ ...PLAIN_PARAMETER, type: [6, text], uniqueItems: [20, integer] }))),
  path: inside(2, inside(4, message({ ...PLAIN_PARAMETER, type: [5, text], uniqueItems: [19, integer] }))),
};
const parameter = choose((value) => PARAMETERS[(value as { in: keyof typeof PARAMETERS }).in]);
const parameters = repeated(inside(1, parameter));
const response = inside(1, message({ description: [1, text], schema: [2, inside(1, schema)] }));

const operation = message(
  {
    tags: [1, repeated(text)],
    description: [3, text],
    operationId: [5, text],
    produces: [6, repeated(text)],
    consumes: [7, repeated(text)],
    parameters: [8, parameters],
    responses: [9, inside(1, entries(response))],
    schemes: [10, repeated(text)],
  },
  13,
);

const pathItem = message({
  get: [2, operation],
  put: [3, operation],
  post: [4, operation],
  delete: [5, operation],
  options: [6, operation],
  head: [7, operation],
  patch: [8, operation],
  parameters: [9, parameters],
});

const apiKey = inside(2, message({ type: [1, text], name: [2, text], in: [3, text], description: [4, text] }));

const DOCUMENT: Layout = {
  swagger: [1, text],
  info: [2, message({ title: [1, text], version: [2, text] })],
  paths: [8, inside(2, entries(pathItem))],
  definitions: [9, inside(1, entries(schema))],
  security: [12, repeated(inside(1, entries(inside(1, repeated(text)))))],
  securityDefinitions: [13, inside(1, entries(apiKey))],
};

export function encodeGnostic(document: JsonObject): Buffer {
  const writer = new Writer();
  return writer.collect(() => writeFields(writer, document, DOCUMENT));
}
