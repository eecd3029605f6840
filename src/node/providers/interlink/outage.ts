// An eviction cannot be told from a user's deletion, and may happen while we are not running. So it is prevented
// instead: a pod's tolerations may be added to and lengthened at any time.
import { tolerates } from '../../../kube/fit.ts';
import type { Toleration } from '../../../kube/types.ts';
import { omit } from '../../../kube/json.ts';
import { UNREADY_TAINTS } from '../../kubelet/node-status.ts';

/** The same tolerations, but bearing for ever with a node that is not ready or cannot be reached. */
export function outlastingOutages(given: readonly Toleration[] = []): Toleration[] {
  const lengthened = given.map(
    (each): Toleration => (UNREADY_TAINTS.includes(each.key ?? '') ? omit(each, 'tolerationSeconds') : each),
  );
  const lacking = UNREADY_TAINTS.filter((key) => {
    const first = lengthened.find((each) => tolerates(each, { key, effect: 'NoExecute' }));
    return first === undefined || first.tolerationSeconds !== undefined;
  });
  // Of the tolerations that match a taint, the first counts.
  return [...lacking.map((key) => ({ key, operator: 'Exists', effect: 'NoExecute' })), ...lengthened];
}
