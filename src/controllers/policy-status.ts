// Reports, in a ValidatingAdmissionPolicy's status, the expressions that do not fit the kinds it is for.
import type { ServedKind } from '../client/discovery.ts';
import { resourceName } from '../kube/errors.ts';
import { compareText } from '../kube/json.ts';
import { joinApiVersion } from '../kube/kind.ts';
import {
  CustomResourceDefinition,
  type ExpressionWarning,
  ValidatingAdmissionPolicy,
  type ValidatingAdmissionPolicySpec,
} from '../kube/types.ts';
import { Catalog } from '../schema/catalog/catalog.ts';
import type { CelType } from '../schema/cel/index.ts';
import { type Controller, defineController, type ReconcileContext } from './controller.ts';

const MOST_KINDS = 10;

/** The resources that the rules name outright. Wildcards and subresources are not checked. */
function namedResources({ matchConstraints }: ValidatingAdmissionPolicySpec): { apiVersion: string; plural: string }[] {
  return (matchConstraints?.resourceRules ?? [])
    .filter(({ apiGroups = [], apiVersions = [] }) => ![...apiGroups, ...apiVersions].includes('*'))
    .flatMap(({ apiGroups = [], apiVersions = [], resources = [] }) =>
      apiGroups.flatMap((group) =>
        apiVersions.flatMap((version) =>
          resources.map((plural) => ({ apiVersion: joinApiVersion(group, version), plural })),
        ),
      ),
    );
}

async function warningsOf(
  spec: ValidatingAdmissionPolicySpec,
  { client, clock }: ReconcileContext,
): Promise<ExpressionWarning[]> {
  const { expressionWarnings, typeOfSchema, typeOfShape } = await clock.load(
    import('../schema/policy/type-checking.ts'),
  );
  const catalog = new Catalog();
  const typeOf = async (kind: ServedKind): Promise<CelType | undefined> => {
    const shape = catalog.kindShape(kind.apiVersion, kind.kind);
    if (shape) return typeOfShape(shape);
    const definition = await client.find(CustomResourceDefinition, { name: resourceName(kind) });
    const schema = definition?.spec.versions?.find(({ name }) => name === kind.version)?.schema?.openAPIV3Schema;
    return schema && typeOfSchema(schema, catalog.shape('io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta'));
  };

  const served = await client.kinds();
  const subjects: [title: string, type: CelType][] = [];
  for (const { apiVersion, plural } of namedResources(spec)) {
    const named = served.find(
      (each) => each.plural === plural && apiVersion.startsWith(joinApiVersion(each.group, '')),
    );
    const kind = named && (await client.kindFor(apiVersion, named.kind));
    const type = kind && (await typeOf(kind));
    if (type && subjects.push([`${kind.group}/${kind.version}, Kind=${kind.kind}`, type]) === MOST_KINDS) break;
  }
  const { apiVersion = '', kind = '' } = spec.paramKind ?? {};
  const paramKind = spec.paramKind && (await client.kindFor(apiVersion, kind));
  const params =
    spec.paramKind && ((paramKind && (await typeOf(paramKind))) ?? typeOfShape({ type: 'any', atomic: false }));
  return expressionWarnings(spec, new Map(subjects.sort(([a], [b]) => compareText(a, b))), params);
}

export const policyStatusController: Controller = defineController({
  name: 'validatingadmissionpolicy-status-controller',
  for: ValidatingAdmissionPolicy,
  async reconcile({ metadata: { name, generation = 0 }, spec, status }, context) {
    if (generation <= (status.observedGeneration ?? 0)) return;
    const expressionWarnings = await warningsOf(spec, context);
    const typeChecking = expressionWarnings.length > 0 ? { expressionWarnings } : {};
    await context.client.apply(
      ValidatingAdmissionPolicy,
      { metadata: { name }, status: { observedGeneration: generation, typeChecking } },
      { subresource: 'status', fieldManager: 'validatingadmissionpolicy-status', force: true },
    );
  },
});
