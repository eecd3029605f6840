// Checks on probes and lifecycle hooks.
import type { Field } from '../../../kube/field.ts';
import { httpHeaderNameProblems, portNameProblems, portNumberProblems } from '../../../kube/names.ts';
import type { Container, HTTPGetAction, LifecycleHandler, Probe, ProbeHandler } from '../../../kube/types.ts';
import { checkNonNegative, checkOneOf } from '../../validation/meta.ts';
import { checkIfSet } from './checks.ts';

type Handler = LifecycleHandler & ProbeHandler;

const HANDLER_TYPES = ['exec', 'httpGet', 'tcpSocket', 'grpc', 'sleep'] as const;
const PROBE_COUNTS = [
  'initialDelaySeconds',
  'timeoutSeconds',
  'periodSeconds',
  'successThreshold',
  'failureThreshold',
] as const;

function checkPort({ port }: { readonly port: number | string }, at: Field): void {
  at.child('port').invalidIf(port, typeof port === 'number' ? portNumberProblems(port) : portNameProblems(port));
}

function checkHttpGet(action: HTTPGetAction, at: Field): void {
  checkPort(action, at);
  checkOneOf(action.scheme, ['HTTP', 'HTTPS'], at.child('scheme'));
  for (const { name } of action.httpHeaders ?? [])
    at.child('httpHeaders').invalidIf(name, httpHeaderNameProblems(name));
}

function checkHandler(handler: Handler, gracePeriod: number, at: Field): void {
  const [type, ...others] = HANDLER_TYPES.filter((each) => handler[each]);
  if (type === undefined) return at.required('must specify a handler type');
  const { exec, httpGet, tcpSocket, grpc, sleep } = handler;
  const here = at.child(type);
  const socket = tcpSocket ?? grpc;
  if (exec) {
    if (!exec.command) here.child('command').required();
  } else if (httpGet) checkHttpGet(httpGet, here);
  else if (socket) checkPort(socket, here);
  else if (sleep && (sleep.seconds < 0 || sleep.seconds > gracePeriod)) {
    here.invalid(sleep.seconds, `must be non-negative and less than terminationGracePeriodSeconds (${gracePeriod})`);
  }
  for (const other of others) at.child(other).forbidden('may not specify more than 1 handler type');
}

function checkProbe(probe: Probe, at: Field): void {
  checkHandler(probe, 0, at);
  for (const key of PROBE_COUNTS) checkNonNegative(probe[key], at.child(key));
  checkIfSet(probe, 'terminationGracePeriodSeconds', at, (seconds, here) => {
    if (seconds <= 0) here.invalid(seconds, 'must be greater than 0');
  });
}

/** Liveness and startup probes, whose failure ends the container. */
function checkFatalProbe(probe: Probe, at: Field): void {
  checkProbe(probe, at);
  if (probe.successThreshold !== 1) at.child('successThreshold').invalid(probe.successThreshold, 'must be 1');
}

function checkReadinessProbe(probe: Probe, at: Field): void {
  checkProbe(probe, at);
  checkIfSet(probe, 'terminationGracePeriodSeconds', at, (seconds, here) =>
    here.invalid(seconds, 'must not be set for readinessProbes'),
  );
}

export function checkHooksAndProbes(container: Container, gracePeriod: number, at: Field): void {
  checkIfSet(container, 'lifecycle', at, ({ postStart, preStop }, here) => {
    if (postStart) checkHandler(postStart, gracePeriod, here.child('postStart'));
    if (preStop) checkHandler(preStop, gracePeriod, here.child('preStop'));
  });
  checkIfSet(container, 'livenessProbe', at, checkFatalProbe);
  checkIfSet(container, 'readinessProbe', at, checkReadinessProbe);
  checkIfSet(container, 'startupProbe', at, checkFatalProbe);
}
