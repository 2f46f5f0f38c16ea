import type { IncomingMessage } from "node:http";
import type { Route } from "./contracts";
import { Refusal } from "./refusal";
import { Misfit } from "./schema";

const MAX_BODY_BYTES = 4 * 1024 * 1024;
const UTF8 = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });

/** The body of a write or the query of a read, once it fits the route. */
export async function readInput(route: Route, request: IncomingMessage, query: string): Promise<unknown> {
  const body = await readBody(request);
  try {
    return route.input.accept(route.method === "GET" ? parseQuery(route, query) : parseBody(body));
  } catch (error) {
    throw error instanceof Misfit ? new Refusal("invalid_request", error.message) : error;
  }
}

/** It reads to the end, since a client that is still sending would miss the refusal. */
async function readBody(request: IncomingMessage): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of request) {
    size += chunk.length;
    if (size <= MAX_BODY_BYTES) chunks.push(chunk);
  }
  if (size > MAX_BODY_BYTES) throw new Refusal("too_large", `a body may have at most ${MAX_BODY_BYTES} bytes`);
  return Buffer.concat(chunks);
}

export function parseBody(body: Buffer): unknown {
  try {
    return JSON.parse(UTF8.decode(body), (name, value) => {
      const texts: string[] = typeof value === "string" ? [name, value] : [name];
      if (!texts.every((text) => text.isWellFormed())) throw new Misfit("a string has half a surrogate pair");
      if (typeof value === "number" && !Number.isFinite(value)) throw new Misfit("a number is too large");
      return value;
    });
  } catch (error) {
    throw error instanceof Misfit ? error : new Misfit("the body is not JSON in UTF-8");
  }
}

function parseQuery({ input }: Route, query: string): object {
  const pairs = [...new URLSearchParams(query)];
  if (new Map(pairs).size < pairs.length) throw new Misfit("a query parameter is given more than once");
  return Object.fromEntries(pairs.map(([name, text]) => [name, typed(text, input.typeOf(name))]));
}

/** What is not of its type stays text, which the schema refuses. */
function typed(text: string, type: string | undefined): unknown {
  if (type === "boolean" && /^(true|false)$/.test(text)) return text === "true";
  return (type === "integer" || type === "number") && /^-?\d+(\.\d+)?(e[+-]?\d+)?$/i.test(text) ? Number(text) : text;
}
