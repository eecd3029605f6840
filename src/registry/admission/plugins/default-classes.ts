import { defaultClassAmong, defaultStorageClassAmong, storageClassOf } from '../../../kube/storage.ts';
import { Ingress, IngressClass, PersistentVolumeClaim, StorageClass } from '../../../kube/types.ts';
import { onCreate, type Plugin } from '../plugin.ts';

export const defaultStorageClass: Plugin = {
  name: 'DefaultStorageClass',
  mutate: [
    onCreate(PersistentVolumeClaim, (claim, request) => {
      if (storageClassOf(claim) !== undefined) return claim;
      const storageClassName = defaultStorageClassAmong(request.context.services.objects.list(StorageClass));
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
      const ingressClassName = defaultClassAmong(
        request.context.services.objects.list(IngressClass),
        'ingressclass.kubernetes.io/is-default-class',
      );
      return ingressClassName ? { ...ingress, spec: { ...spec, ingressClassName } } : ingress;
    }),
  ],
};
