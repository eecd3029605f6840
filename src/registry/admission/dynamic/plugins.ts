// The plugins that users configure through the API. Until they do, each costs one look at an empty collection.
import type { Awaitable } from '../../../kube/awaitable.ts';
import type { Kind } from '../../../kube/kind.ts';
import {
  MutatingWebhookConfiguration,
  ValidatingAdmissionPolicyBinding,
  ValidatingWebhookConfiguration,
} from '../../../kube/types.ts';
import type { AdmissionRequest } from '../admission.ts';
import { derivedFrom } from '../derived.ts';
import type { Hook, Plugin, Route } from '../plugin.ts';

/** Nothing can lock its own configuration. */
const isConfiguration = ({ group }: Route): boolean => group === MutatingWebhookConfiguration.group;
const isReview = ({ group }: Route): boolean => group === 'authentication.k8s.io' || group === 'authorization.k8s.io';

function configuredBy<T, Result>(
  kind: Kind<T>,
  load: () => Promise<(request: AdmissionRequest, configuration: readonly T[]) => Awaitable<Result>>,
  covers: Hook<Result>['covers'] = (route) => !isConfiguration(route),
): Hook<Result | void> {
  const configuration = derivedFrom([kind], ({ objects }) => objects.list(kind));
  const loaded = ({ clock }: AdmissionRequest['context']['services']): ReturnType<typeof load> => clock.load(load());
  return {
    covers,
    run(request) {
      const { services } = request.context;
      const stored = configuration(services);
      return stored.length === 0 ? undefined : services.once(loaded).then((run) => run(request, stored));
    },
  };
}

export const mutatingAdmissionWebhook: Plugin = {
  name: 'MutatingAdmissionWebhook',
  configuredBy: MutatingWebhookConfiguration,
  mutate: [configuredBy(MutatingWebhookConfiguration, async () => (await import('./webhooks.ts')).mutateByWebhooks)],
};

export const validatingAdmissionWebhook: Plugin = {
  name: 'ValidatingAdmissionWebhook',
  configuredBy: ValidatingWebhookConfiguration,
  validate: [
    configuredBy(ValidatingWebhookConfiguration, async () => (await import('./webhooks.ts')).validateByWebhooks),
  ],
};

export const validatingAdmissionPolicy: Plugin = {
  name: 'ValidatingAdmissionPolicy',
  configuredBy: ValidatingAdmissionPolicyBinding,
  validate: [
    configuredBy(
      ValidatingAdmissionPolicyBinding,
      async () => (await import('./policies.ts')).enforcePolicies,
      (route) => !isConfiguration(route) && !isReview(route),
    ),
  ],
};
