import type { Strategy } from '../../strategy.ts';
import { cronJobs } from './cron-job.ts';
import { jobs } from './job.ts';

export const batchKinds: readonly Strategy[] = [cronJobs, jobs];
