import { compareText } from '../../../kube/json.ts';
import type { Kind } from '../../../kube/kind.ts';
import { storageClassOf } from '../../../kube/quota.ts';
import { Ingress, IngressClass, type KubeObject, PersistentVolumeClaim, StorageClass } from '../../../kube/types.ts';
import type { AdmissionRequest } from '../admission.ts';
import { onCreate, type Plugin } from '../plugin.ts';

/** The name of the newest class that one of the annotations marks. */
function defaultOf({ context }: AdmissionRequest, kind: Kind<KubeObject>, ...marks: string[]): string | undefined {
  return context.services.objects
    .list(kind)
    .map(({ metadata }) => metadata)
    .filter(({ annotations }) => marks.some((mark) => annotations?.[mark] === 'true'))
    .sort((a, b) => compareText(b.creationTimestamp, a.creationTimestamp))
    .at(0)?.name;
}

export const defaultStorageClass: Plugin = {
  name: 'DefaultStorageClass',
  mutate: [
    onCreate(PersistentVolumeClaim, (claim, request) => {
      if (storageClassOf(claim) !== undefined) return claim;
      const storageClassName = defaultOf(
        request,
        StorageClass,
        'storageclass.kubernetes.io/is-default-class',
        'storageclass.beta.kubernetes.io/is-default-class',
      );
      return storageClassName ? { ...claim, spec: { ...claim.spec, storageClassName } } : claim;
    }),
  ],
};

export const defaultIngressClass: Plugin = {
  name: 'DefaultIngressClass',
  mutate: [
    onCreate(Ingress, (ingress, request) => {
      const { metadata, spec } = ingress;
      if ((spec.ingressClassName ?? metadata.annotations?.['kubernetes.io/ingress.class']) !== undefined)
        return ingress;
      const ingressClassName = defaultOf(request, IngressClass, 'ingressclass.kubernetes.io/is-default-class');
      return ingressClassName ? { ...ingress, spec: { ...spec, ingressClassName } } : ingress;
    }),
  ],
};
