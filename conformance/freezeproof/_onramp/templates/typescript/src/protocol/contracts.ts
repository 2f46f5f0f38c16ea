/** Reads the files of `freezeproof contracts export --module`, each only when it is first needed. */
import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Schema } from "./schema";
import { Shape } from "./shape";

/** What an OpenAPI document says of one operation. */
export interface Route {
  id: string;
  party: string;
  method: string;
  path: string;
  role: string | null;
  refusals: Record<string, number>;
  input: Shape;
  reply: Shape;
}

type Body = { content: { "application/json": { schema: Schema } } };

interface Declared {
  operationId: string;
  tags: [string];
  "x-role": string | null;
  "x-refusals": Record<string, number>;
  parameters?: { name: string; required: boolean; schema: Schema }[];
  requestBody?: Body;
  responses: { 200: Body };
}

export function readContract<Document>(name: string): Document {
  return JSON.parse(readFileSync(join(__dirname, "../contracts", name), "utf8")); // From dist/main.js.
}

export const { module: MODULE, version: VERSION } = readContract<{ module: string; version: string }>("index.json");

const routesByFile = new Map<string, Map<string, Route>>();

export function routeOf(file: string, id: string): Route {
  if (!routesByFile.has(file)) routesByFile.set(file, new Map(readRoutes(file).map((route) => [route.id, route])));
  const route = routesByFile.get(file)?.get(id);
  if (!route) throw new Error(`contracts/${file} has no operation named ${id}`);
  return route;
}

function readRoutes(file: string): Route[] {
  const root = readContract<{ paths: Record<string, Record<string, Declared>> }>(file);
  return Object.entries(root.paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, declared]) => ({
      id: declared.operationId,
      party: declared.tags[0],
      method: method.toUpperCase(),
      path,
      role: declared["x-role"],
      refusals: declared["x-refusals"],
      input: new Shape(root, declared.requestBody?.content["application/json"].schema ?? querySchema(declared)),
      reply: new Shape(root, declared.responses[200].content["application/json"].schema),
    })),
  );
}

/** It lets a query be checked as a body is. */
function querySchema({ parameters = [] }: Declared): Schema {
  return {
    type: "object",
    properties: Object.fromEntries(parameters.map(({ name, schema }) => [name, schema])),
    required: parameters.filter(({ required }) => required).map(({ name }) => name),
    additionalProperties: false,
  };
}
