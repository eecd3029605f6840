import type { KubeObject } from '../../kube/types.ts';
import type { AdmissionRequest, Operation } from '../admission/admission.ts';
import type { RegistryRequest } from '../request.ts';
import type { Decoder } from './body.ts';

export function admissionRequest(
  request: RegistryRequest,
  decoder: Decoder,
  operation: Operation,
  object: KubeObject | undefined,
  oldObject: KubeObject | undefined,
): AdmissionRequest {
  const { call } = request;
  const { group, version, plural, subresource, namespace } = call;
  const name = call.name || (object?.metadata.name ?? '');
  // Outside the literal, since V8 copies a nested constant in its runtime.
  const rounds = { again: false, repeating: false };
  return {
    context: request,
    operation,
    resource: request.resource,
    target: { group, version, plural, subresource, namespace, name },
    object,
    oldObject,
    rounds,
    decode: (patched) => decoder.decode(patched, oldObject),
  };
}
