import { badRequest, messageOf } from '../../kube/errors.ts';
import { type FieldSelector, parseFieldSelector } from '../../kube/field-selectors.ts';
import { own, quote } from '../../kube/json.ts';
import type { ResourceCall } from '../../kube/request.ts';
import { matches, parseLabelSelector } from '../../kube/selectors.ts';
import type { KubeObject } from '../../kube/types.ts';
import type { Resource } from '../resource.ts';

/** The objects that a list or a watch is about. */
export interface Filter {
  /** The one namespace, name or node that can match, where there is one; otherwise empty. */
  readonly namespace: string;
  readonly name: string;
  readonly nodeName: string;
  /** Undefined if everything in the URL's namespace matches. */
  readonly test: ((object: KubeObject) => boolean) | undefined;
}

function parsed<T>(parse: (text: string) => T, text: string): T {
  try {
    return parse(text);
  } catch (error) {
    throw badRequest(messageOf(error));
  }
}

function readerOf({ strategy, custom, kind }: Resource, field: string): (object: KubeObject) => string {
  if (field === 'metadata.name') return ({ metadata }) => metadata.name;
  if (field === 'metadata.namespace' && (kind.namespaced || !strategy.fields))
    return ({ metadata }) => metadata.namespace ?? '';
  const reader = own(strategy.fields, field);
  if (reader) return reader;
  if (strategy.fields || custom)
    throw badRequest(strategy.unknownField?.(field) ?? `field label not supported: ${field}`);
  throw badRequest(`${quote(field)} is not a known field selector: only "metadata.name", "metadata.namespace"`);
}

export function filterOf(resource: Resource, { namespace, name, parameters }: ResourceCall): Filter {
  const labels = parameters.labelSelector ? parsed(parseLabelSelector, parameters.labelSelector) : [];
  const selected = parameters.fieldSelector ? parsed(parseFieldSelector, parameters.fieldSelector) : [];
  const named = { field: 'metadata.name', equal: true, value: name };
  if (
    name &&
    selected.length > 0 &&
    !selected.some((term) => term.field === named.field && term.equal && term.value === name)
  ) {
    throw badRequest("fieldSelector metadata.name doesn't match requested name");
  }
  const terms: FieldSelector = name ? [...selected, named] : selected;
  const fields = terms.map((term) => ({ ...term, read: readerOf(resource, term.field) }));
  const exactly = (wanted: string): string => terms.find(({ field, equal }) => equal && field === wanted)?.value ?? '';
  const test = (object: KubeObject): boolean =>
    matches(labels, object.metadata.labels) &&
    fields.every(({ read, equal, value }) => (read(object) === value) === equal);
  return {
    namespace: resource.kind.namespaced ? namespace || exactly('metadata.namespace') : '',
    name: exactly('metadata.name'),
    nodeName: resource.custom ? '' : exactly('spec.nodeName'),
    test: labels.length > 0 || fields.length > 0 ? test : undefined,
  };
}
