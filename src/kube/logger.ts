export type LogFields = Readonly<Record<string, unknown>>;

/** Where a component reports what it cannot put into the API. */
export interface Logger {
  debug(message: string, fields?: LogFields): void;
  info(message: string, fields?: LogFields): void;
  warn(message: string, fields?: LogFields): void;
  /** A fault of ours, or one that the user must act on. */
  error(message: string, fields?: LogFields): void;
}

const ignore = (): void => {};

export const SILENT: Logger = { debug: ignore, info: ignore, warn: ignore, error: ignore };
