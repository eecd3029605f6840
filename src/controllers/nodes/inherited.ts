import type { KubeObject } from '../../kube/types.ts';
import type { ReconcileContext } from '../controller.ts';

/** Whether this is a fork, and the object is still as the parent left it. A restart waits afresh; a fork must not. */
export const isInherited = ({ settings }: Pick<ReconcileContext, 'settings'>, { metadata }: KubeObject): boolean =>
  Number(metadata.resourceVersion) <= (settings.forkedAt ?? 0);
