import { join } from 'node:path';
import { ROOT } from './programs.ts';

/** The arguments that make Node.js, started in the repository's root, run one of these tools. */
export function toolArguments(tool: 'parity' | 'loadgen' | 'corpus-check' | 'differential' | 'bench'): string[] {
  return ['--import', 'tsx', join(ROOT, 'tools', tool, 'main.ts')];
}
