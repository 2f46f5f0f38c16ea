import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { App, Handler } from "./app";
import { environment, readConfig } from "./config";
import { Context } from "./context";
import { routeOf, type Route } from "./contracts";
import { controls, workUnprompted } from "./control";
import { authenticate } from "./identity";
import { readInput } from "./input";
import { Refusal } from "./refusal";
import { Store } from "./store";

type Served = Route & { handler: Handler<never, unknown> };

/** Reads the environment, opens the store and serves until the process ends. */
export function run(app: App): void {
  const config = readConfig();
  const store = new Store(environment("FREEZEPROOF_DATA_DIR"));
  const routes: Served[] = [
    ...served("openapi.json", [...app.handlers]),
    ...served("control.openapi.json", config.testing ? Object.entries(controls(app)) : []),
  ];

  async function answer(route: Served | undefined, request: IncomingMessage, query: string): Promise<unknown> {
    if (!route) throw new Refusal("not_found", "no such route");
    if (request.method !== route.method) throw new Refusal("method_not_allowed", `use ${route.method}`);
    const identity = await authenticate(request.headers.authorization ?? "", config.identity_key);
    if (route.role && !identity.roles.includes(route.role)) {
      throw new Refusal("role_required", `it needs the role ${route.role}`);
    }
    const input = await readInput(route, request, query);
    return route.handler(new Context(identity, config, store), input as never);
  }

  const server = createServer(async (request, response) => {
    const [path, ...query] = request.url!.split("?");
    const route = routes.find((each) => each.path === path);
    try {
      send(response, 200, "application/json", JSON.stringify(await answer(route, request, query.join("?"))));
    } catch (error) {
      const problem = error instanceof Refusal && error.problem(route?.refusals ?? {});
      if (problem) return send(response, problem.status, "application/problem+json", JSON.stringify(problem));
      console.error(path, error instanceof Refusal ? "does not declare this refusal." : "failed.", error);
      send(response, 500, "text/plain", "Internal Server Error");
    }
  });
  server.keepAliveTimeout = 0; // Closing an idle connection could lose a request that was just being sent.
  server.listen(Number(environment("FREEZEPROOF_PORT")), "127.0.0.1");
  if (config.workers_run) void workUnprompted(app, config, store);
}

function served(file: string, handlers: [string, Served["handler"]][]): Served[] {
  return handlers.map(([id, handler]) => ({ ...routeOf(file, id), handler }));
}

function send(response: ServerResponse, status: number, type: string, body: string): void {
  response.statusCode = status;
  response.setHeader("content-type", type).end(body);
}
