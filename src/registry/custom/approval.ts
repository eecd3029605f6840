// Groups under k8s.io and kubernetes.io belong to the Kubernetes project, so a definition there must say who allowed it.
import type { CustomResourceDefinition } from '../../kube/types.ts';
import { parseRequestUri } from '../../schema/request-uri.ts';

export const APPROVAL_ANNOTATION = 'api-approved.kubernetes.io';
export const APPROVAL_POLICY = 'https://github.com/kubernetes/enhancements/pull/1111';

/** Undefined for a group that is not protected. */
export function approvalOf({
  metadata,
  spec,
}: CustomResourceDefinition): 'approved' | 'unapproved' | 'missing' | 'invalid' | undefined {
  if (!/(^|\.)(k8s|kubernetes)\.io$/.test(spec.group)) return undefined;
  const annotation = metadata.annotations?.[APPROVAL_ANNOTATION];
  if (!annotation) return 'missing';
  if (annotation.startsWith('unapproved')) return 'unapproved';
  const uri = parseRequestUri(annotation);
  return typeof uri !== 'string' && uri.host !== '' ? 'approved' : 'invalid';
}
