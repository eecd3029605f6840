import type { Field } from '../../../kube/field.ts';
import { own } from '../../../kube/json.ts';
import { dnsLabelProblems } from '../../../kube/names.ts';
import { RuntimeClass, type Scheduling } from '../../../kube/types.ts';
import { ageColumn, nameColumn } from '../../columns.ts';
import { defineKind, type Strategy } from '../../strategy.ts';
import { checkImmutable, checkLabels } from '../../validation/meta.ts';
import { asInternal, checkEach, checkIfSet } from '../pods/checks.ts';
import { checkOverhead } from '../pods/resources.ts';
import { checkToleration } from '../pods/scheduling.ts';
import { DEPRECATED_NODE_LABELS } from '../pods/warnings.ts';

function checkScheduling(scheduling: Scheduling, at: Field): void {
  checkLabels(scheduling.nodeSelector, at.child('nodeSelector'));
  checkEach(scheduling, 'tolerations', at.child('tolerations'), checkToleration);
  const seen = new Set<string>();
  checkEach(scheduling, 'tolerations', at, (toleration, here) => {
    const { key, operator, value, effect } = toleration;
    const identity = JSON.stringify([key, operator, value, effect]);
    if (seen.has(identity))
      here.duplicate(asInternal(toleration, { key: '', operator: '', value: '', effect: '', tolerationSeconds: null }));
    seen.add(identity);
  });
}

function validate(runtimeClass: RuntimeClass, at: Field): void {
  const { handler, overhead } = runtimeClass;
  at.child('handler').invalidIf(handler, dnsLabelProblems(handler));
  if (overhead?.podFixed) checkOverhead(overhead.podFixed, at.child('overhead'));
  checkIfSet(runtimeClass, 'scheduling', at, checkScheduling);
}

export const runtimeClasses: Strategy<RuntimeClass> = defineKind(RuntimeClass, {
  createOnUpdate: true,
  versionRequired: true,
  validate,
  validateUpdate(runtimeClass, old, at) {
    validate(runtimeClass, at);
    checkImmutable(runtimeClass.handler, old.handler, at.child('handler'));
  },
  *warnings({ scheduling }) {
    for (const label in scheduling?.nodeSelector) {
      const advice = own(DEPRECATED_NODE_LABELS, label);
      if (advice) yield `scheduling.nodeSelector: ${advice}`;
    }
  },
  columns: [nameColumn, { name: 'Handler', cell: ({ handler }) => handler }, ageColumn],
});
