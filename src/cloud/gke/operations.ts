// Every change answers with an Operation, which the caller polls.
import { type Call, type Operation, operation } from '../http/operation.ts';
import { CloudError } from '../model/errors.ts';
import type { Collection } from '../model/inventory.ts';
import type { Resource } from '../model/resource.ts';
import { linkTo, listed, listOf, located, locationIn, PARENT, parentName } from './common.ts';

interface OperationDocument {
  readonly operationType: string;
  readonly location: string;
  readonly target: string;
  readonly startTime: string;
  readonly endTime: string;
}

/** In each location. */
const MAX_KEPT = 500;

const operationsOf = (call: Call): Collection<OperationDocument> => located(call, 'operations', { noun: 'operation' });

function view(call: Call, { name, document, change }: Resource<OperationDocument>): object {
  const { target, endTime, ...rest } = document;
  return {
    name,
    ...rest,
    zone: rest.location,
    selfLink: linkTo(call, `${parentName(call, rest.location)}/operations/${name}`),
    targetLink: linkTo(call, target),
    ...(change ? { status: 'RUNNING' } : { status: 'DONE', endTime }),
  };
}

/** `target` is the full name of the cluster or pool. */
export function recordOperation(call: Call, operationType: string, target: string): object {
  const { inventory, random } = call;
  const operations = operationsOf(call);
  for (const { path } of operations.list().slice(0, 1 - MAX_KEPT)) inventory.remove(path);
  const document = {
    operationType,
    location: locationIn(call),
    target,
    startTime: new Date(inventory.now).toISOString(),
    endTime: new Date(inventory.deadline).toISOString(),
  };
  return view(call, operations.create(`operation-${inventory.now}-${random.uid()}`, document));
}

export const OPERATION_OPERATIONS: readonly Operation[] = [
  operation('ListOperations', `GET ${PARENT}/operations`, (call) =>
    listOf(
      'operations',
      listed<OperationDocument>(call, 'operations').map((each) => view(call, each)),
    ),
  ),
  operation('GetOperation', `GET ${PARENT}/operations/{operation}`, (call) =>
    view(call, operationsOf(call).get(call.param('operation'))),
  ),
  operation('CancelOperation', `POST ${PARENT}/operations/{operation}:cancel`, (call) => {
    const { name, change } = operationsOf(call).get(call.param('operation'));
    if (change) throw new CloudError('precondition', `Operation ${name} cannot be cancelled.`);
    return {};
  }),
];
