/** The test controls, and background work. */
import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { App, Handler } from "./app";
import type { Config } from "./config";
import { Context } from "./context";
import { MODULE, VERSION } from "./contracts";
import { REVISION, type Store } from "./store";
import type { Schemas, Work } from "./types";

const BOOT_ID = randomUUID();

export function controls(app: App): Record<string, Handler<never, unknown>> {
  return {
    "control.describe": ({ config }) => ({
      modules: [MODULE],
      operations: [...app.handlers.keys()],
      contract_version: VERSION,
      module_versions: { [MODULE]: VERSION },
      build: app.build,
      store_revision: REVISION,
      boot_id: BOOT_ID,
      limits: config.limits,
      clock: true,
      single_writer: true,
    }),
    "control.work": ({ config, store }, request: Work) => work(app, config, store, request),
    "control.clock": ({ config }, request: Schemas["control.request.Clock"]) => {
      config.clock_offset_seconds = request.offset_seconds;
      return request;
    },
  };
}

/** The worker acts as the module itself, whoever asked for the work. */
async function work(app: App, config: Config, store: Store, request: Work) {
  const identity = { tenant: request.tenant, principal: `service:${MODULE}`, roles: [] };
  return app.worker(new Context(identity, config, store), request);
}

export async function workUnprompted(app: App, config: Config, store: Store): Promise<never> {
  for (;;) {
    await sleep(200);
    for (const { tenant } of store.read<{ tenant: string }>("SELECT DISTINCT tenant FROM documents")) {
      await work(app, config, store, { module: MODULE, tenant, worker: BOOT_ID, max_steps: 100 }).catch((error) =>
        console.error("Background work failed, and will be tried again.", error),
      );
    }
  }
}
