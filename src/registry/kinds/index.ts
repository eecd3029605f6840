import type { Strategy } from '../strategy.ts';
import { admissionKinds } from './admissionregistration/index.ts';
import { extensionKinds } from './apiextensions/index.ts';
import { appsKinds } from './apps/index.ts';
import { authKinds } from './auth/index.ts';
import { autoscalingKinds } from './autoscaling/index.ts';
import { batchKinds } from './batch/index.ts';
import { coreKinds } from './core/index.ts';
import { flowControlKinds } from './flowcontrol/index.ts';
import { networkingKinds } from './networking/index.ts';
import { podKinds } from './pods/index.ts';
import { policyKinds } from './policy/index.ts';
import { resourceKinds } from './resource/index.ts';
import { schedulingKinds } from './scheduling/index.ts';
import { storageKinds } from './storage/index.ts';

export const STRATEGIES: readonly Strategy[] = [
  ...admissionKinds,
  ...appsKinds,
  ...authKinds,
  ...autoscalingKinds,
  ...batchKinds,
  ...coreKinds,
  ...extensionKinds,
  ...flowControlKinds,
  ...networkingKinds,
  ...podKinds,
  ...policyKinds,
  ...resourceKinds,
  ...schedulingKinds,
  ...storageKinds,
];
