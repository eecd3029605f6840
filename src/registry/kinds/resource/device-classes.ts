import { omit } from '../../../kube/json.ts';
import { DeviceClass } from '../../../kube/types.ts';
import { ageColumn, nameColumn } from '../../columns.ts';
import { defineKind, type Strategy } from '../../strategy.ts';
import { edit } from '../pods/edit.ts';
import { checkConfiguration, checkList, MAX_ITEMS } from './checks.ts';
import { loadSelectorCheck } from './selectors.ts';

const withoutAlphaFields = (deviceClass: DeviceClass): DeviceClass =>
  edit(deviceClass, 'spec', (spec) => omit(spec, 'extendedResourceName'));

export const deviceClasses: Strategy<DeviceClass> = defineKind(DeviceClass, {
  revalidates: true,
  generation: true,
  returnsDeleted: true,
  prepareForCreate: withoutAlphaFields,
  prepareForUpdate: withoutAlphaFields,
  async validate({ spec }, root, context) {
    const checkSelectors = await loadSelectorCheck(context);
    checkSelectors(spec.selectors, root.child('spec'));
    checkList(spec.config, MAX_ITEMS, root.child('spec').child('config'), checkConfiguration);
  },
  columns: [nameColumn, ageColumn],
});
