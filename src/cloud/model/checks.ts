// What every cloud refuses, because no cluster or Node could be made of it.
import { labelValueProblems, qualifiedNameProblems } from '../../kube/names.ts';
import { KUBERNETES_VERSION } from '../../kube/version.ts';
import { invalid } from './errors.ts';
import type { Bounds, NodePool } from './resource.ts';

const MAX_POOL_SIZE = 5000;

/** Such as `1.34.3`. */
export const PATCH_VERSION = KUBERNETES_VERSION.replace(/^v/, '');

/** `1.34`, of `1.34.3-gke.1`. */
export const minorOf = (version: string): string => version.split('.', 2).join('.');

export function checkedVersion(version: string): string {
  if (/^1\.\d{1,2}(\.\d{1,3}(-[\w.]+)?)?$/.test(version)) return version;
  throw invalid(`unsupported Kubernetes version ${version}`);
}

const minorNumberOf = (version: string): number => Number(version.split('.')[1]);

export function checkUpgrade(from: string, to: string): void {
  const step = minorNumberOf(to) - minorNumberOf(from);
  if (step < 0 || step > 1) {
    throw invalid(`Unsupported Kubernetes minor version update from ${minorOf(from)} to ${minorOf(to)}`);
  }
}

export function checkNodeVersion(nodes: string, controlPlane: string): void {
  if (minorNumberOf(nodes) > minorNumberOf(controlPlane)) {
    throw invalid(`The node version ${nodes} is newer than the control plane's version ${controlPlane}.`);
  }
}

/** A pool that scales is kept within its bounds, so it would never have a size outside them. */
export function checkSize(size: number, bounds: Bounds | undefined): void {
  if (bounds && (size < bounds.min || size > bounds.max)) {
    throw invalid(`The pool is autoscaled from ${bounds.min} to ${bounds.max} nodes, so it cannot have ${size}.`);
  }
}

function checkPair(what: string, key: string, value = ''): void {
  const [problem] = [...qualifiedNameProblems(key), ...labelValueProblems(value)];
  if (problem) throw invalid(`The ${what} ${key}=${value} is not valid: ${problem}`);
}

export function checkedPool(pool: NodePool): NodePool {
  const { count, autoscaling, machineType, labels, taints } = pool;
  if (Math.max(count, autoscaling?.max ?? 0) > MAX_POOL_SIZE) {
    throw invalid(`A pool cannot have more than ${MAX_POOL_SIZE} nodes.`);
  }
  if (autoscaling && autoscaling.min > autoscaling.max) {
    throw invalid(`The minimum size ${autoscaling.min} is above the maximum size ${autoscaling.max}.`);
  }
  if (labelValueProblems(machineType).length > 0) throw invalid(`The machine type ${machineType} is not valid.`);
  for (const [key, value] of Object.entries(labels)) checkPair('label', key, value);
  for (const { key, value } of taints) checkPair('taint', key, value);
  if (new Set(taints.map(({ key, effect }) => `${key}:${effect}`)).size < taints.length) {
    throw invalid('Two taints have the same key and effect.');
  }
  return pool;
}
