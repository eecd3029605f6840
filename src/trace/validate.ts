// SimKube's rules for what would keep a trace from replaying there.
import { isEmpty, isObject } from '../kube/json.ts';
import { type Place } from './places.ts';
import { CONTAINER_LISTS, type Reference, referencesOf, templatesOf } from './templates.ts';
import { entryOf, idOf, type Trace, type TraceObject } from './trace.ts';

export interface Rule {
  readonly code: string;
  readonly name: string;
  readonly help: string;
  /** The references that it is about. The one rule without them is about `status`. */
  readonly about?: Pick<Reference, 'kind' | 'from'>;
}

const missing = (code: string, name: string, kind: Reference['kind'], from: Reference['from'], user: string): Rule => ({
  code,
  name,
  help: `${user} names a ${kind} that the trace does not hold at that point. kubetwin makes a stand-in; in SimKube the pod cannot start.`,
  about: { kind, from },
});

const STATUS_RULE: Rule = {
  code: 'W0000',
  name: 'status_field_populated',
  help: 'An object has a status. A replay ignores it, so it only makes the trace larger.',
};

export const RULES: readonly Rule[] = [
  STATUS_RULE,
  missing('E0001', 'service_account_missing', 'ServiceAccount', 'spec', 'A pod template'),
  missing('E0002', 'envvar_secret_missing', 'Secret', 'env', "A container's environment"),
  missing('E0003', 'envvar_configmap_missing', 'ConfigMap', 'env', "A container's environment"),
  missing('E0004', 'volume_secret_missing', 'Secret', 'volume', 'A volume'),
  missing('E0005', 'volume_configmap_missing', 'ConfigMap', 'volume', 'A volume'),
];

export interface Finding {
  readonly rule: Rule;
  readonly event: number;
  readonly object: TraceObject;
  /** What is missing, and the place of the template that names it. */
  readonly reference?: Reference & { readonly template: Place };
}

export function validateTrace({ events, config }: Trace): Finding[] {
  const findings: Finding[] = [];
  const alive = new Set<string>();
  const references = new Map<object, Reference[]>();
  events.forEach(({ applied, deleted }, event) => {
    for (const object of applied) alive.add(idOf(object));
    for (const object of applied) {
      if (isObject(object.status) && !isEmpty(object.status)) findings.push({ rule: STATUS_RULE, event, object });
      for (const { place, spec } of templatesOf(object, config)) {
        for (const reference of entryOf(references, spec, () => referencesOf(spec))) {
          const { kind, name, from } = reference;
          const rule = RULES.find(({ about }) => about?.kind === kind && about.from === from);
          const id = idOf({ apiVersion: 'v1', kind, metadata: { name, namespace: object.metadata.namespace } });
          if (rule && !alive.has(id))
            findings.push({ rule, event, object, reference: { ...reference, template: place } });
        }
      }
    }
    for (const object of deleted) alive.delete(idOf(object));
  });
  return findings;
}

function fixesFor({ object, reference }: Finding): string[] {
  if (reference === undefined) return ['remove(status);'];
  const { kind, name, from, template } = reference;
  const { namespace } = object.metadata;
  // SKEL's strings have no escapes.
  if ([name, namespace, ...template].join().includes('"')) return [];
  const steps = template.map((step) =>
    typeof step === 'number' ? `[${step}]` : /^[\w-]+$/.test(step) ? `.${step}` : `."${step}"`,
  );
  const spec = `${steps.join('')}.spec`.slice(1);
  const where = namespace ? `metadata.namespace == "${namespace}" && ` : '';
  const each = (list: string, field: string): string => `${where}$x := ${spec}.${list}[*] | $x.${field} == "${name}"`;
  if (from === 'spec') {
    return ['serviceAccount', 'serviceAccountName'].map(
      (field) => `remove(${where}${spec}.${field} == "${name}", ${spec}.${field});`,
    );
  }
  const source = kind === 'Secret' ? 'secret' : 'configMap';
  if (from === 'env') {
    return CONTAINER_LISTS.flatMap((list) => [
      `remove(${each(`${list}[*].env`, `valueFrom.${source}KeyRef.name`)}, $x);`,
      `remove(${each(`${list}[*].envFrom`, `${source}Ref.name`)}, $x);`,
    ]);
  }
  const volume = each('volumes', kind === 'Secret' ? 'secret.secretName' : 'configMap.name');
  return [
    ...CONTAINER_LISTS.map(
      (list) => `remove(${volume} && $y := ${spec}.${list}[*].volumeMounts[*] | $y.name == $x.name, $y);`,
    ),
    `remove(${volume}, $x);`,
    `remove(${each('volumes[*].projected.sources', `${source}.name`)}, $x);`,
  ];
}

/** A SKEL script that removes what the findings are about. */
export function fixingScript(findings: readonly Finding[]): string {
  return [...new Set(findings.flatMap(fixesFor))].join('\n');
}
