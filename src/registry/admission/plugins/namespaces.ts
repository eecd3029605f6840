import { forbidden, ignoreAlreadyExists, notFound } from '../../../kube/errors.ts';
import { Namespace } from '../../../kube/types.ts';
import type { AdmissionRequest } from '../admission.ts';
import { onDelete, type Plugin, type Route, refusal } from '../plugin.ts';

const IMMORTAL = ['default', 'kube-system', 'kube-public'];

const writesContent = ({ namespaced, operation }: Route): boolean =>
  namespaced && (operation === 'CREATE' || operation === 'UPDATE');

function requireNamespace({ context, target }: AdmissionRequest): Namespace {
  const namespace = context.services.objects.get(Namespace, target.namespace);
  if (namespace === undefined) throw notFound(Namespace, target.namespace);
  return namespace;
}

export const namespaceLifecycle: Plugin = {
  name: 'NamespaceLifecycle',
  mutate: [
    onDelete(Namespace, ({ metadata: { name } }) => {
      if (IMMORTAL.includes(name)) throw forbidden(Namespace, name, 'this namespace may not be deleted');
    }),
    {
      // An access review must not give away whether a namespace exists.
      covers: (route) => writesContent(route) && route.plural !== 'localsubjectaccessreviews',
      run(request) {
        const { metadata, status } = requireNamespace(request);
        if (request.operation !== 'CREATE' || status.phase !== 'Terminating') return;
        const message = `namespace ${metadata.name} is being terminated`;
        throw refusal(
          request,
          `unable to create new content in namespace ${metadata.name} because it is being terminated`,
          [{ reason: 'NamespaceTerminating', message, field: 'metadata.namespace' }],
        );
      },
    },
  ],
};

export const namespaceExists: Plugin = {
  name: 'NamespaceExists',
  optional: true,
  validate: [
    {
      covers: ({ namespaced, operation }) => namespaced && operation !== 'CONNECT',
      run: (request) => void requireNamespace(request),
    },
  ],
};

export const namespaceAutoProvision: Plugin = {
  name: 'NamespaceAutoProvision',
  optional: true,
  mutate: [
    {
      covers: ({ namespaced, operation }) => namespaced && operation === 'CREATE',
      async run({ context: { services, dryRun }, target: { namespace: name } }) {
        if (dryRun || services.objects.get(Namespace, name)) return;
        const body = { apiVersion: Namespace.apiVersion, kind: Namespace.kind, metadata: { name } };
        await services.writes.perform(Namespace, { verb: 'create', body }).catch(ignoreAlreadyExists);
      },
    },
  ],
};
