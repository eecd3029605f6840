// Some errors print the offending value as the real server holds it: with Go's field names, and every field present.
import { goEscaped, type JsonObject, own, withSortedKeys } from '../../kube/json.ts';
import { inGoOrder } from '../../schema/go-order.ts';
import { ZERO_SCALARS } from '../../schema/scalars.ts';
import type { Shape, StructShape } from '../../schema/shape.ts';
import type { RequestContext } from '../context.ts';
import INTERNAL_FIELDS from './internal-fields.json' with { type: 'json' };
import { unifiedDiff } from './unified-diff.ts';

const PREFIX = 'io.k8s.api.';
const LEADING_INITIALISM = /^(api|cel|cidr|csi|fc|fs|ip|iscsi|nfs|rbd|tls|uid)(?=s?$|[A-Z])/;

function goName(name: string): string {
  const capitalised = name.replace(LEADING_INITIALISM, (initials) => initials.toUpperCase());
  return capitalised.charAt(0).toUpperCase() + capitalised.slice(1);
}

/** Pairs of Go's name and the JSON name. The file lists the types whose names or order cannot be guessed. */
function fieldsOf({ name, fields }: StructShape): (readonly [string, string | undefined])[] {
  const names = [...fields.keys()];
  const listed = own<string>(INTERNAL_FIELDS, name.slice(PREFIX.length));
  if (listed === undefined) return names.map((each) => [goName(each), each]);
  return listed.split(' ').map((entry) => {
    const [inGo = '', inJson = names.find((each) => each.toLowerCase() === inGo.toLowerCase())] = entry.split('=');
    return [inGo, inJson];
  });
}

/** Inside the real server these belong to a pod's security context. */
function namespacesOf({ hostNetwork, hostPID, hostIPC, shareProcessNamespace, hostUsers }: JsonObject): JsonObject {
  return {
    HostNetwork: hostNetwork ?? false,
    HostPID: hostPID ?? false,
    HostIPC: hostIPC ?? false,
    ShareProcessNamespace: shareProcessNamespace ?? null,
    HostUsers: hostUsers ?? null,
  };
}

function convertStruct(shape: StructShape, value: JsonObject): JsonObject {
  const result: Record<string, unknown> = {};
  for (const [inGo, inJson = ''] of fieldsOf(shape)) {
    const field = shape.fields.get(inJson);
    const inner = field && !(field.pointer && value[inJson] == null) ? convert(field.shape, value[inJson]) : null;
    // Go embeds the metadata, so its fields come out beside the others.
    if (inJson === 'metadata') Object.assign(result, inner);
    else result[inGo] = inner;
  }
  if (shape.name !== `${PREFIX}core.v1.PodSpec`) return result;
  return { ...result, SecurityContext: { ...(result.SecurityContext as JsonObject), ...namespacesOf(value) } };
}

function convert(shape: Shape, value: unknown): unknown {
  if (shape.type === 'scalar') return value ?? ZERO_SCALARS[shape.scalar];
  const fields = (value ?? {}) as JsonObject;
  if (shape.type === 'struct') {
    // The meta types are the same inside and out.
    return shape.name.startsWith(PREFIX) ? convertStruct(shape, fields) : inGoOrder(shape, fields);
  }
  if (value == null || shape.type === 'any') return value ?? null;
  if (shape.type === 'list') return (value as readonly unknown[]).map((item) => convert(shape.items, item));
  return Object.fromEntries(
    Object.entries(withSortedKeys(fields)).map(([key, item]) => [key, convert(shape.values, item)]),
  );
}

/** `type` is the end of an OpenAPI name, such as `core.v1.Taint`. */
export function internalForm(type: string, value: object | undefined, { services }: RequestContext): unknown {
  return value === undefined ? null : convert(services.catalog.shape(PREFIX + type), value);
}

/** What a refused update would have changed, given both sides in their internal form. */
export function describeChanges(before: unknown, after: unknown): string {
  const text = (value: unknown): string => goEscaped(JSON.stringify(value, undefined, 1));
  return unifiedDiff(text(before), text(after));
}
