// The checks on a call's parameters.
import { invalid } from '../../kube/errors.ts';
import { Field } from '../../kube/field.ts';
import { isEmpty } from '../../kube/json.ts';
import type { Parameters, ResourceCall, Verb } from '../../kube/request.ts';

const OPTION_KINDS: Readonly<Record<Verb, string>> = {
  get: 'GetOptions',
  list: 'ListOptions',
  watch: 'ListOptions',
  create: 'CreateOptions',
  update: 'UpdateOptions',
  patch: 'PatchOptions',
  delete: 'DeleteOptions',
  deletecollection: 'DeleteOptions',
};
const POLICIES: readonly string[] = ['Foreground', 'Background', 'Orphan'];
const FIELD_VALIDATIONS: readonly string[] = ['', 'Ignore', 'Strict', 'Warn'];
export const MAX_MANAGER_LENGTH = 128;

export function checkManagerName(name: string, at: Field): void {
  if (name.length > MAX_MANAGER_LENGTH) at.tooLong(MAX_MANAGER_LENGTH);
  for (const { 0: character, index } of name === '' ? [] : name.matchAll(/\p{C}/gu)) {
    const code = (character.codePointAt(0) ?? 0).toString(16).toUpperCase().padStart(4, '0');
    at.invalid(name, `invalid character U+${code} (at position ${index})`);
  }
}

function checkDryRun({ dryRun }: Parameters, at: Field): void {
  if (dryRun?.some((value) => value !== 'All')) at.child('dryRun').notSupported(dryRun, ['All']);
}

function checkWrite({ parameters, patchType, verb }: ResourceCall, at: Field): void {
  const { fieldManager = '', fieldValidation = '', force } = parameters;
  if (patchType === 'apply' && fieldManager === '') at.child('fieldManager').required('is required for apply patch');
  if (verb === 'patch' && patchType !== 'apply' && force !== undefined) {
    at.child('force').forbidden('may not be specified for non-apply patch');
  }
  checkManagerName(fieldManager, at.child('fieldManager'));
  checkDryRun(parameters, at);
  if (!FIELD_VALIDATIONS.includes(fieldValidation)) {
    at.child('fieldValidation').notSupported(fieldValidation, FIELD_VALIDATIONS);
  }
}

function checkDelete(parameters: Parameters, at: Field): void {
  const { propagationPolicy: policy, orphanDependents } = parameters;
  if (policy !== undefined && orphanDependents !== undefined) {
    at.child('propagationPolicy').invalid(policy, 'orphanDependents and deletionPropagation cannot be both set');
  }
  if (policy !== undefined && !POLICIES.includes(policy)) {
    at.child('propagationPolicy').notSupported(policy, [...POLICIES, 'nil']);
  }
  checkDryRun(parameters, at);
}

function checkList(parameters: Parameters, at: Field): void {
  const { resourceVersionMatch: match, resourceVersion } = parameters;
  const here = at.child('resourceVersionMatch');
  if (match) {
    if (!resourceVersion) here.forbidden('resourceVersionMatch is forbidden unless resourceVersion is provided');
    if (parameters.continue) here.forbidden('resourceVersionMatch is forbidden when continue is provided');
    if (match !== 'Exact' && match !== 'NotOlderThan') here.notSupported(match, ['Exact', 'NotOlderThan', '']);
    if (match === 'Exact' && resourceVersion === '0') {
      here.forbidden('resourceVersionMatch "exact" is forbidden for resourceVersion "0"');
    }
  }
  if (parameters.sendInitialEvents !== undefined) {
    at.child('sendInitialEvents').forbidden('sendInitialEvents is forbidden for list');
  }
}

function checkWatch(parameters: Parameters, at: Field): void {
  const { resourceVersionMatch: match, sendInitialEvents } = parameters;
  const here = at.child('resourceVersionMatch');
  if (sendInitialEvents !== undefined && match !== 'NotOlderThan') {
    here.forbidden('sendInitialEvents requires setting resourceVersionMatch to NotOlderThan');
  }
  if (!match) return;
  if (sendInitialEvents === undefined) {
    here.forbidden('resourceVersionMatch is forbidden for watch unless sendInitialEvents is provided');
  }
  if (match !== 'NotOlderThan') here.notSupported(match, ['NotOlderThan']);
  if (parameters.continue) here.forbidden('resourceVersionMatch is forbidden when continue is provided');
}

export function requireValidOptions(call: ResourceCall): void {
  const { verb, parameters } = call;
  if (isEmpty(parameters) && call.patchType !== 'apply') return;
  if (verb === 'deletecollection') requireValidOptions({ ...call, verb: 'list' });
  const at = Field.root();
  if (verb === 'list') checkList(parameters, at);
  else if (verb === 'watch') checkWatch(parameters, at);
  else if (verb === 'delete' || verb === 'deletecollection') checkDelete(parameters, at);
  else if (verb !== 'get') checkWrite(call, at);
  if (at.errors.length > 0) throw invalid({ group: 'meta.k8s.io', kind: OPTION_KINDS[verb] }, '', at.errors);
}
