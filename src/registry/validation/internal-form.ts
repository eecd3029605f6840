// Some errors print the offending value as the real server holds it: with Go's field names, and every field present.
import { compareText, type JsonObject } from '../../kube/json.ts';
import { ZERO_SCALARS } from '../../schema/scalars.ts';
import type { Shape } from '../../schema/shape.ts';
import type { RequestContext } from '../context.ts';

const LEADING_INITIALISM = /^(api|cel|cidr|csi|fc|fs|ip|iscsi|nfs|rbd|tls|uid)(?=s?$|[A-Z])/;

function goName(name: string): string {
  const capitalised = name.replace(LEADING_INITIALISM, (initials) => initials.toUpperCase());
  return capitalised.charAt(0).toUpperCase() + capitalised.slice(1);
}

function convert(shape: Shape, value: unknown): unknown {
  if (shape.type === 'scalar') return value ?? ZERO_SCALARS[shape.scalar];
  const fields = (value ?? {}) as JsonObject;
  if (shape.type === 'struct') {
    // The meta types are the same inside and out.
    if (shape.name.startsWith('io.k8s.apimachinery.')) return fields;
    return Object.fromEntries(
      Array.from(shape.fields.values(), ({ name, pointer, shape: inner }) => [
        goName(name),
        pointer && fields[name] == null ? null : convert(inner, fields[name]),
      ]),
    );
  }
  if (value == null || shape.type === 'any') return value ?? null;
  if (shape.type === 'list') return (value as readonly unknown[]).map((item) => convert(shape.items, item));
  return Object.fromEntries(
    Object.keys(fields)
      .sort(compareText)
      .map((key) => [key, convert(shape.values, fields[key])]),
  );
}

/** `type` is the end of an OpenAPI name, such as `core.v1.Taint`. */
export function internalForm(type: string, value: object | undefined, { services }: RequestContext): unknown {
  return value === undefined ? null : convert(services.catalog.shape(`io.k8s.api.${type}`), value);
}
