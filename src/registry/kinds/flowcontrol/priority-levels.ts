import type { Field } from '../../../kube/field.ts';
import { equal, withDefaults } from '../../../kube/json.ts';
import {
  type ExemptPriorityLevelConfiguration,
  type LimitedPriorityLevelConfiguration,
  type LimitResponse,
  PriorityLevelConfiguration,
  type PriorityLevelConfigurationSpec,
  type QueuingConfiguration,
} from '../../../kube/types.ts';
import { PRIORITY_LEVELS } from '../../bootstrap/flow-control.ts';
import { ageColumn, NONE, nameColumn } from '../../columns.ts';
import type { RequestContext } from '../../context.ts';
import { type Column, defineKind, type Strategy } from '../../strategy.ts';
import { internalForm } from '../../validation/internal-form.ts';
import { checkAbsent, checkIfSet, checkRange } from '../pods/checks.ts';
import { edit } from '../pods/edit.ts';
import { checkStatus, EXEMPT, isMandatory } from './common.ts';

const MAX_QUEUES = 10_000_000;
const MAX_HASH_BITS = 60;

const defaultQueuing = ({ queues, handSize, queueLengthLimit }: QueuingConfiguration): QueuingConfiguration => ({
  queues: queues || 64,
  handSize: handSize || 8,
  queueLengthLimit: queueLengthLimit || 50,
});

function defaultSpec(spec: PriorityLevelConfigurationSpec): PriorityLevelConfigurationSpec {
  const result = edit(spec, 'exempt', (exempt) =>
    withDefaults(exempt, { nominalConcurrencyShares: 0, lendablePercent: 0 }),
  );
  return edit(result, 'limited', (limited) =>
    edit(withDefaults(limited, { nominalConcurrencyShares: 30, lendablePercent: 0 }), 'limitResponse', (response) =>
      edit(response, 'queuing', defaultQueuing),
    ),
  );
}

function checkQueuing({ queues, handSize, queueLengthLimit }: QueuingConfiguration, at: Field): void {
  if (queueLengthLimit <= 0) at.child('queueLengthLimit').invalid(queueLengthLimit, 'must be positive');
  if (queues <= 0) at.child('queues').invalid(queues, 'must be positive');
  else if (queues > MAX_QUEUES) at.child('queues').invalid(queues, `must not be greater than ${MAX_QUEUES}`);
  const hand = at.child('handSize');
  if (handSize <= 0) hand.invalid(handSize, 'must be positive');
  else if (handSize > queues) hand.invalid(handSize, `should not be greater than queues (${queues})`);
  else if (Math.log2(queues) * handSize > MAX_HASH_BITS) {
    hand.invalid(
      handSize,
      `required entropy bits of deckSize ${queues} and handSize ${handSize} should not be greater than ${MAX_HASH_BITS}`,
    );
  }
}

function checkResponse({ type, queuing }: LimitResponse, at: Field): void {
  const here = at.child('queuing');
  if (type === 'Reject') {
    if (queuing) here.forbidden('must be nil if limited.limitResponse.type is not Limited');
  } else if (type !== 'Queue') at.child('type').notSupported(type, ['Queue', 'Reject']);
  else if (queuing) checkQueuing(queuing, here);
  else here.required('must not be empty if limited.limitResponse.type is Limited');
}

function checkShares(shares: number | null | undefined, at: Field): void {
  if (shares != null && shares < 0)
    at.child('nominalConcurrencyShares').invalid(shares, 'must be a non-negative integer');
}

function checkLimited(limited: LimitedPriorityLevelConfiguration, at: Field): void {
  const { borrowingLimitPercent = 0 } = limited;
  checkShares(limited.nominalConcurrencyShares, at);
  checkResponse(limited.limitResponse, at.child('limitResponse'));
  checkRange(limited.lendablePercent, 0, 100, at.child('lendablePercent'));
  if (borrowingLimitPercent < 0)
    at.child('borrowingLimitPercent').invalid(borrowingLimitPercent, 'if specified, must be a non-negative integer');
}

function checkExempt(exempt: ExemptPriorityLevelConfiguration, at: Field): void {
  checkShares(exempt.nominalConcurrencyShares, at);
  checkRange(exempt.lendablePercent, 0, 100, at.child('lendablePercent'));
}

function validate(
  { metadata: { name }, spec }: PriorityLevelConfiguration,
  root: Field,
  context: RequestContext,
): void {
  const at = root.child('spec');
  if ((name === EXEMPT) !== (spec.type === 'Exempt'))
    at.child('type').invalid(spec.type, "must be 'Exempt' if and only if `name` is 'exempt'");
  if (spec.type === 'Exempt') {
    checkAbsent(spec, ['limited'], at, 'must be nil if the type is not Limited');
    checkIfSet(spec, 'exempt', at, checkExempt);
  } else if (spec.type === 'Limited') {
    checkAbsent(spec, ['exempt'], at, 'must be nil if the type is Limited');
    if (spec.limited) checkLimited(spec.limited, at.child('limited'));
    else at.child('limited').required('must not be empty when type is Limited');
  } else at.child('type').notSupported(spec.type, ['Exempt', 'Limited']);

  const fixed = PRIORITY_LEVELS[name];
  if (!isMandatory(name) || equal(spec, name === EXEMPT ? { ...fixed, exempt: spec.exempt } : fixed)) return;
  const exception = name === EXEMPT ? " except the 'spec.exempt' field" : '';
  at.invalid(
    internalForm('flowcontrol.v1.PriorityLevelConfigurationSpec', spec, context),
    `spec of '${name}'${exception} must equal the fixed value`,
  );
}

const queuingColumn = (name: string, key: keyof QueuingConfiguration): Column<PriorityLevelConfiguration> => ({
  name,
  cell: ({ spec }) => spec.limited?.limitResponse.queuing?.[key] ?? NONE,
});

export const priorityLevels: Strategy<PriorityLevelConfiguration> = defineKind(PriorityLevelConfiguration, {
  generation: true,
  setDefaults: (level) => edit(level, 'spec', defaultSpec),
  validate,
  endpoints: { status: { ignores: [['metadata'], ['spec']], validate: checkStatus } },
  columns: [
    nameColumn,
    { name: 'Type', cell: ({ spec }) => spec.type },
    { name: 'NominalConcurrencyShares', cell: ({ spec }) => spec.limited?.nominalConcurrencyShares ?? NONE },
    queuingColumn('Queues', 'queues'),
    queuingColumn('HandSize', 'handSize'),
    queuingColumn('QueueLengthLimit', 'queueLengthLimit'),
    ageColumn,
  ],
});
