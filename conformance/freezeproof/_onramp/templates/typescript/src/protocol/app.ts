import type { Context } from "./context";
import type { Operations, ReplyOf, RequestOf, Work, Worked } from "./types";

export type Handler<Request, Reply> = (ctx: Context, request: Request) => Reply | Promise<Reply>;

/** Gathers the handlers. */
export class App {
  readonly build: string;
  readonly handlers = new Map<string, Handler<never, unknown>>();

  /** Does one tenant's due background work, and says what is left. */
  worker: Handler<Work, Worked> = () => ({ steps: 0, more: false });

  constructor({ build }: { build: string }) {
    this.build = build;
  }

  /** Answers an operation. The request fits its schema, and has its defaults filled in. */
  serve<Id extends keyof Operations>(id: Id, handler: Handler<RequestOf<Operations[Id]>, ReplyOf<Operations[Id]>>) {
    this.handlers.set(id, handler);
  }
}
