import { request, type IncomingMessage } from "node:http";
import { buffer } from "node:stream/consumers";
import type { Route } from "./contracts";
import { parseBody } from "./input";
import { Refusal } from "./refusal";

interface Options {
  bearer?: string;
  /** Absent: no limit. */
  timeoutMs?: number;
}

/** Sends one request, on a connection of its own. It avoids `fetch`, which gives up on any reply after five minutes. */
export async function exchange(method: string, url: string, body?: object, { bearer, timeoutMs }: Options = {}) {
  const headers = {
    ...(body && { "content-type": "application/json" }),
    ...(bearer && { authorization: `Bearer ${bearer}` }),
  };
  const signal = timeoutMs === undefined ? undefined : AbortSignal.timeout(timeoutMs);
  const response = await new Promise<IncomingMessage>((resolve, reject) => {
    request(url, { method, headers, signal, agent: false }, resolve).on("error", reject).end(JSON.stringify(body));
  });
  return { status: response.statusCode!, body: await buffer(response) };
}

/** Calls an operation once. It throws the other side's refusal or, if the outcome is unknown, `unavailable`. */
export async function call(route: Route, base: string, input: object, options: Options): Promise<unknown> {
  const { id, method, path } = route;
  try {
    const { status, body } = await (method === "GET"
      ? exchange(method, `${base}${path}?${queryOf(input)}`, undefined, options)
      : exchange(method, base + path, input, options));
    if (status === 200) return route.reply.accept(parseBody(body));
    const { code, detail, retry_after_seconds } = JSON.parse(body.toString());
    if (status < 400 || typeof code !== "string") throw new Error(`status ${status}`);
    throw new Refusal(code, detail, { status, retryAfterSeconds: retry_after_seconds ?? undefined });
  } catch (cause) {
    throw cause instanceof Refusal ? cause : new Refusal("unavailable", `${id} gave no usable answer`, { cause });
  }
}

function queryOf(input: object): URLSearchParams {
  const given = Object.entries(input).filter(([, value]) => value != null);
  return new URLSearchParams(Object.fromEntries(given.map(([name, value]) => [name, String(value)])));
}
