import type { Field } from '../../../kube/field.ts';
import { isEmpty, own, withField } from '../../../kube/json.ts';
import { qualifiedNameProblems } from '../../../kube/names.ts';
import { compareQuantities, milliValue, quantityOf } from '../../../kube/quantity.ts';
import { LimitRange, type LimitRangeItem } from '../../../kube/types.ts';
import { defineKind, type Strategy } from '../../strategy.ts';
import { checkEach, checkUnique } from '../pods/checks.ts';
import { defaultResourceList } from '../pods/defaults.ts';
import { edit, editEach } from '../pods/edit.ts';
import { checkContainerResourceName, checkResourceName, mayOvercommit } from '../pods/resources.ts';

const TYPES = ['Pod', 'Container', 'PersistentVolumeClaim'];
const LISTS = ['max', 'min', 'default', 'defaultRequest', 'maxLimitRequestRatio'] as const;

const exceeds = (a: string, b: string): boolean => compareQuantities(quantityOf(a), quantityOf(b)) > 0;

/** A container's default limit falls back on the maximum; its default request on that limit, then on the minimum. */
function defaultItem(given: LimitRangeItem): LimitRangeItem {
  let item = given;
  if (item.type === 'Container') {
    const limits = { ...item.max, ...item.default };
    const requests = { ...item.min, ...limits, ...item.defaultRequest };
    item = withField(
      withField(item, 'default', isEmpty(limits) ? undefined : limits),
      'defaultRequest',
      isEmpty(requests) ? undefined : requests,
    );
  }
  return LISTS.reduce((result, list) => edit(result, list, defaultResourceList), item);
}

function checkBounds(item: LimitRangeItem, name: string, at: Field): void {
  const [max, min, limit, request, ratio] = LISTS.map((list) => own(item[list], name));
  const refuse = (list: (typeof LISTS)[number], rule: string): void =>
    at.child(list).index(name).invalid(own(item[list], name), rule);
  if (min && max && exceeds(min, max)) refuse('min', `min value ${min} is greater than max value ${max}`);
  if (request && min && exceeds(min, request))
    refuse('defaultRequest', `min value ${min} is greater than default request value ${request}`);
  if (request && max && exceeds(request, max))
    refuse('defaultRequest', `default request value ${request} is greater than max value ${max}`);
  if (request && limit && exceeds(request, limit)) {
    refuse('defaultRequest', `default request value ${request} is greater than default limit value ${limit}`);
  }
  if (limit && min && exceeds(min, limit)) refuse('default', `min value ${min} is greater than default value ${limit}`);
  if (limit && max && exceeds(limit, max)) refuse('default', `default value ${limit} is greater than max value ${max}`);
  if (ratio && exceeds('1', ratio)) refuse('maxLimitRequestRatio', `ratio ${ratio} is less than 1`);
  if (ratio && min && max) {
    const widest = milliValue(max) / milliValue(min);
    if (milliValue(ratio) / 1000 > widest) {
      refuse(
        'maxLimitRequestRatio',
        `ratio ${ratio} is greater than max/min = ${widest === -Infinity ? '-Inf' : widest.toFixed(6)}`,
      );
    }
  }
  if (limit && request && !mayOvercommit(name) && (exceeds(limit, request) || exceeds(request, limit))) {
    refuse('defaultRequest', `default value ${limit} must equal to defaultRequest value ${request} in ${name}`);
  }
}

function checkItem(given: LimitRangeItem, at: Field): void {
  const { type } = given;
  const item = type === 'Pod' ? { ...given, default: undefined, defaultRequest: undefined } : given;
  const checkName = type === 'Pod' || type === 'Container' ? checkContainerResourceName : checkResourceName;
  const names = new Set<string>();
  for (const list of LISTS) {
    if (
      list === 'maxLimitRequestRatio' &&
      type === 'PersistentVolumeClaim' &&
      !item.min?.storage &&
      !item.max?.storage
    ) {
      at.child('limits').required('either minimum or maximum storage value is required, but neither was provided');
    }
    if (given[list] !== item[list]) at.child(list).forbidden("may not be specified when `type` is 'Pod'");
    for (const name in item[list]) {
      checkName(name, at.child(list).index(name));
      names.add(name);
    }
  }
  for (const name of names) checkBounds(item, name, at);
}

function checkType(type: string, at: Field): void {
  const problems = qualifiedNameProblems(type);
  at.invalidIf(type, problems);
  if (problems.length === 0 && !type.includes('/') && !TYPES.includes(type)) {
    at.invalid(type, 'must be a standard limit type or fully qualified');
  }
}

export const limitRanges: Strategy<LimitRange> = defineKind(LimitRange, {
  prepareForCreate: (range, { services }) =>
    range.metadata.name ? range : { ...range, metadata: { ...range.metadata, name: services.random.uid() } },
  createOnUpdate: true,
  setDefaults: (range) => edit(range, 'spec', (spec) => editEach(spec, 'limits', defaultItem)),
  validate({ spec }, root) {
    const types = new Set<string>();
    checkEach(spec, 'limits', root.child('spec'), (item, at) => {
      checkType(item.type, at.child('type'));
      checkUnique(item.type, types, at.child('type'));
      checkItem(item, at);
    });
  },
});
