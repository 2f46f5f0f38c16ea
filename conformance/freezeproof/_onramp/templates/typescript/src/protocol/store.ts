import { AsyncLocalStorage } from "node:async_hooks";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Mutex } from "async-mutex";
import Database from "libsql";
import { exchange } from "./call";
import { MODULE } from "./contracts";
import { Refusal } from "./refusal";

export const REVISION = "1";
const SCHEMA = "CREATE TABLE IF NOT EXISTS documents (tenant, kind, key, body, PRIMARY KEY (tenant, kind, key))";

/** Keeps JSON documents in SQLite, and lets the harness see each commit. Replace it with your real store. */
export class Store {
  readonly #reader: Database.Database;
  readonly #writer: Database.Database;
  readonly #turn = new Mutex();
  readonly #current = new AsyncLocalStorage<{ open: boolean; wrote: boolean }>();

  constructor(folder: string) {
    const path = join(folder, "store.sqlite");
    this.#writer = new Database(path);
    this.#writer.exec(`PRAGMA busy_timeout = 60000; PRAGMA journal_mode = WAL; ${SCHEMA}; PRAGMA busy_timeout = 0`);
    this.#reader = new Database(path);
    this.#reader.exec("PRAGMA busy_timeout = 60000; PRAGMA query_only = ON");
  }

  /** Reads within the caller's transaction, if it has one. */
  read<Row>(query: string, ...values: string[]): Row[] {
    return (this.#current.getStore()?.open ? this.#writer : this.#reader).prepare(query).all(values) as Row[];
  }

  /** It commits, unless the caller is in a transaction. */
  write(statement: string, ...values: string[]): Promise<void> {
    return this.transaction(() => {
      if (this.#writer.prepare(statement).run(values).changes) this.#current.getStore()!.wrote = true;
    });
  }

  /** One writer at a time. A transaction inside another is part of it. */
  async transaction<Result>(work: () => Result | Promise<Result>): Promise<Result> {
    if (this.#current.getStore()?.open) return work();
    const transaction = { open: true, wrote: false };
    const result = await this.#turn.runExclusive(async () => {
      await this.#begin();
      try {
        const result = await this.#current.run(transaction, work);
        transaction.open = false;
        if (transaction.wrote) await announce("before");
        this.#writer.exec("COMMIT");
        return result;
      } catch (error) {
        transaction.open = false;
        if (this.#writer.inTransaction) this.#writer.exec("ROLLBACK");
        throw error;
      }
    });
    if (transaction.wrote) await announce("after");
    return result;
  }

  /** The harness may hold another process's commit. SQLite's own wait for it would stall every request here. */
  async #begin(): Promise<void> {
    for (;;) {
      try {
        this.#writer.exec("BEGIN IMMEDIATE");
        return;
      } catch (error) {
        if (!String((error as { code?: string }).code).startsWith("SQLITE_BUSY")) throw error;
        await sleep(10);
      }
    }
  }
}

/** The harness holds this call, or kills the process during it, to place a crash on one side of a commit. */
async function announce(phase: "before" | "after"): Promise<void> {
  const hook = process.env.FREEZEPROOF_COMMIT_HOOK_URL;
  if (!hook) return;
  const answer = await exchange("POST", hook, { owner: MODULE, phase }).catch(() => undefined);
  if (!answer || answer.status >= 300) throw new Refusal("unavailable", "the commit hook did not answer");
}
