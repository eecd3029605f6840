// A Stage as the engine sees it, whether a user wrote it or it is built in.
import type { Random } from '../../clock/random.ts';
import type { JsonObject } from '../../kube/json.ts';
import { type Kind, kindOf } from '../../kube/kind.ts';
import type { PatchType } from '../../kube/request.ts';
import type { KubeObject } from '../../kube/types.ts';
import type { Span } from '../providers/simulated/behaviour.ts';
import type { TemplateHost } from './languages/template-pipeline.ts';

export const StageKind: Kind<KubeObject> = kindOf('kwok.x-k8s.io/v1alpha1', 'Stage', 'stages', false);

export interface Moment {
  readonly now: number;
  readonly random: Random;
}

export type Action =
  | { readonly kind: 'event'; readonly type: string; readonly reason: string; readonly message: string }
  | { readonly kind: 'finalizers'; change(finalizers: readonly string[]): readonly string[] }
  | { readonly kind: 'delete' }
  | {
      /** A patch changes the Stage's subject. `apply` makes or changes the object that its data names. */
      readonly kind: 'patch' | 'apply';
      readonly type?: PatchType;
      readonly subresource?: string;
      readonly data: object;
    };

export interface Stage<T extends KubeObject = KubeObject> {
  readonly name: string;
  readonly target: Pick<Kind, 'apiVersion' | 'kind'>;
  matches(object: T, moment: Moment): boolean;
  weight(object: T, moment: Moment): number;
  delay(object: T, moment: Moment): Span | undefined;
  /** Throws if a template cannot be rendered for the object. */
  actions(object: T, host: TemplateHost): Action[];
}

export const statusPatch = (status: JsonObject): Action => ({ kind: 'patch', subresource: 'status', data: { status } });
