import type { Strategy } from '../../strategy.ts';
import { bindings } from './bindings.ts';
import { policies } from './policies.ts';
import { mutatingWebhooks, validatingWebhooks } from './webhooks.ts';

export const admissionKinds: readonly Strategy[] = [mutatingWebhooks, validatingWebhooks, policies, bindings];
