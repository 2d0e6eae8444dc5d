export interface Options {
  /** The database that `uri` names. Without one, drivers use `test`. */
  database?: string;
  /** Also listens on this port of 127.0.0.1, where any local user can connect, and `uri` names it. 0 takes a free one. */
  port?: number;
  /** Further flags for `sheafd`, such as `['--cacheSizeGB', '1']`. They apply only if this call starts the server. */
  flags?: readonly string[];
}

export interface MemoryOptions extends Options {
  inMemory: true;
}

export interface Store {
  /** For any MongoDB driver. It is valid until the store is closed or this process ends. */
  readonly uri: string;
  /** Close the driver's clients first. If no other process has the folder open, this waits until the server has stopped. */
  close(): Promise<void>;
}

/**
 * Opens the store in a folder, and creates it if that is missing. Any number of processes may do so at once. An open
 * store does not keep the process alive. It rejects with the server's reason if the store cannot be opened.
 */
export function open(folder: string | URL, options?: Options): Promise<Store>;
/** A new, empty store that writes no file. */
export function open(options: MemoryOptions): Promise<Store>;

/** The path of the server, as for `MONGOMS_SYSTEM_BINARY`. On an unsupported platform no file is there. */
export const serverPath: string;
