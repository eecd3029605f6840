// The parts of a definition that each version may have its own of.
import type { Field } from '../../../kube/field.ts';
import { equal } from '../../../kube/json.ts';
import type {
  CustomResourceColumnDefinition,
  CustomResourceDefinitionVersion,
  CustomResourceSubresourceScale,
  SelectableField,
} from '../../../kube/types.ts';
import { resolveFieldPath } from '../../../schema/custom/field-path.ts';
import type { Schema } from '../../../schema/custom/schema.ts';

type Version = CustomResourceDefinitionVersion;

const COLUMN_TYPES = ['boolean', 'date', 'integer', 'number', 'string'];
const COLUMN_FORMATS = ['byte', 'date', 'date-time', 'double', 'float', 'int32', 'int64', 'password'];
const MAX_SELECTABLE_FIELDS = 8;
const MAX_WARNING_LENGTH = 256;

function checkJsonPath(path: string, at: Field, under: readonly string[] = []): void {
  if (path === '') at.required();
  else if (!path.startsWith('.')) at.invalid(path, 'must be a simple json path starting with .');
  else if (under.length > 0 && !under.some((prefix) => path.startsWith(`${prefix}.`))) {
    at.invalid(path, `should be a json path under ${under.length > 1 ? 'either ' : ''}${under.join(' or ')}`);
  }
}

export function checkScale(
  { specReplicasPath, statusReplicasPath, labelSelectorPath }: CustomResourceSubresourceScale,
  at: Field,
): void {
  checkJsonPath(specReplicasPath, at.child('specReplicasPath'), ['.spec']);
  checkJsonPath(statusReplicasPath, at.child('statusReplicasPath'), ['.status']);
  if (labelSelectorPath) checkJsonPath(labelSelectorPath, at.child('labelSelectorPath'), ['.spec', '.status']);
}

export function checkColumn({ name, type, format, jsonPath }: CustomResourceColumnDefinition, at: Field): void {
  if (name === '') at.child('name').required();
  if (type === '') at.child('type').required(`must be one of ${COLUMN_TYPES.join()}`);
  else if (!COLUMN_TYPES.includes(type)) at.child('type').invalid(type, `must be one of ${COLUMN_TYPES.join()}`);
  if (format && !COLUMN_FORMATS.includes(format))
    at.child('format').invalid(format, `must be one of ${COLUMN_FORMATS.join()}`);
  checkJsonPath(jsonPath, at.child('JSONPath'));
}

export function checkSelectableFields(fields: readonly SelectableField[], schema: Schema, at: Field): void {
  const seen = new Set<string>();
  for (const [index, { jsonPath }] of fields.entries()) {
    const pathAt = at.index(index).child('jsonPath');
    const found = resolveFieldPath(jsonPath, schema, { brackets: false });
    if (jsonPath === '') pathAt.required();
    else if (typeof found === 'string') pathAt.invalid(jsonPath, `is an invalid path: ${found}`);
    else {
      if (found.steps[0]?.key === 'metadata') pathAt.invalid(jsonPath, 'must not point to fields in metadata');
      if (!['string', 'boolean', 'integer'].includes(found.schema.type ?? '')) {
        pathAt.invalid(
          jsonPath,
          'must point to a field of type string, boolean or integer. Enum string fields and strings with formats are allowed.',
        );
      }
      if (seen.has(jsonPath)) pathAt.duplicate(jsonPath);
      seen.add(jsonPath);
    }
  }
  if (seen.size > MAX_SELECTABLE_FIELDS) at.tooMany(seen.size, MAX_SELECTABLE_FIELDS);
}

export function checkDeprecationWarning({ deprecated, deprecationWarning: warning }: Version, at: Field): void {
  if (warning === undefined) return;
  if (!deprecated) return at.invalid(warning, 'can only be set for deprecated versions');
  if (warning.length > MAX_WARNING_LENGTH) at.invalid(warning, `must be <= ${MAX_WARNING_LENGTH} characters long`);
  if (warning === '') at.invalid(warning, 'must not be an empty string');
  const unprintable = warning.search(/[^\p{L}\p{M}\p{N}\p{P}\p{S} ]/u);
  if (unprintable >= 0) {
    at.invalid(
      warning,
      `must only contain printable UTF-8 characters; non-printable character found at index ${unprintable}`,
    );
  }
}

const PARTS = ['schema', 'subresources', 'additionalPrinterColumns', 'selectableFields'] as const;

export type Parts = Pick<Version, (typeof PARTS)[number]>;

/** A part that all versions have alike is checked once, and its errors are reported under `spec`. */
export function splitParts(versions: readonly Version[]): { common: Parts; own: (version: Version) => Parts } {
  const [first] = versions;
  const alike = PARTS.filter((part) => versions.every((version) => equal(version[part], first?.[part])));
  const pick = (version: Version | undefined, parts: readonly (keyof Parts)[]): Parts =>
    Object.fromEntries(parts.map((part) => [part, version?.[part]]));
  return {
    common: pick(first, alike),
    own: (version) =>
      pick(
        version,
        PARTS.filter((part) => !alike.includes(part)),
      ),
  };
}

/** A version as the real server's messages print it. */
export function internalForm({ name, served, storage, deprecated, deprecationWarning }: Version, own: Parts): object {
  return {
    Name: name,
    Served: served,
    Storage: storage,
    Deprecated: deprecated ?? false,
    DeprecationWarning: deprecationWarning ?? null,
    Schema: own.schema ?? null,
    Subresources: own.subresources ?? null,
    AdditionalPrinterColumns: own.additionalPrinterColumns ?? null,
    SelectableFields: own.selectableFields ?? null,
  };
}
