import progress from 'cli-progress';
import { printable } from './logger.ts';

const LOG_PERIOD = 30_000;
const REFRESH = process.stderr.isTTY ? 100 : 3000;

export interface ProgressBar {
  /** `done` gives a share from 0 to 1. */
  follow(done: () => number): void;
  stop(): void;
}

/** On a terminal, a bar that goes away at the end. In a log, a line every half minute. */
export function progressBar(label: string): ProgressBar {
  const bar = new progress.SingleBar({
    format: (_, { progress: share, eta }) => {
      const cells = '█'.repeat(Math.round(share * 30)).padEnd(30, '░');
      const left = share > 0 && Number.isFinite(eta) ? `, about ${eta}s left` : '';
      return `${printable(label)} ${cells} ${Math.floor(share * 100)}%${left}`;
    },
    stream: process.stderr,
    clearOnComplete: true,
    linewrap: true,
    noTTYOutput: true,
    notTTYSchedule: LOG_PERIOD,
    etaBuffer: 100,
  });
  let timer: NodeJS.Timeout | undefined;
  return {
    follow(done) {
      timer = setInterval(() => (bar.isActive ? bar.update(done()) : bar.start(1, done())), REFRESH);
    },
    stop() {
      clearInterval(timer);
      bar.stop();
    },
  };
}
