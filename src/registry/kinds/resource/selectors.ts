import type { Field } from '../../../kube/field.ts';
import { isLongerThan } from '../../../kube/names.ts';
import type { DeviceSelector } from '../../../kube/types.ts';
import type { RequestContext } from '../../context.ts';
import { checkList, MAX_DOCUMENT_BYTES, MAX_ITEMS } from './checks.ts';

/** `at` is what holds the selectors. */
export type SelectorCheck = (selectors: readonly DeviceSelector[] | undefined, at: Field) => void;

export async function loadSelectorCheck({ services }: RequestContext): Promise<SelectorCheck> {
  const { checkExpression } = await services.clock.load(import('./selector-compiler.ts'));
  return (selectors, holder) =>
    checkList(selectors, MAX_ITEMS, holder.child('selectors'), ({ cel }, at) => {
      const expression = at.child('cel').child('expression');
      if (cel === undefined) at.child('cel').required();
      else if (isLongerThan(cel.expression, MAX_DOCUMENT_BYTES)) expression.tooLong(MAX_DOCUMENT_BYTES);
      else checkExpression(cel.expression, expression);
    });
}
