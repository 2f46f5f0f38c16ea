import type * as api from "../../generated/api";
import type * as control from "../../generated/control";
import type * as peers from "../../generated/peers";
import type * as services from "../../generated/services";

export type Operations = api.operations;
export type PeerOperations = peers.operations;
export type ServiceOperations = services.operations;

/** Every shape by its name, such as `Schemas["effects.reply.PreparedAction"]`. */
export type Schemas = api.components["schemas"] &
  control.components["schemas"] &
  peers.components["schemas"] &
  services.components["schemas"];

type Json<Body> = { content: { "application/json": Body } };

export type RequestOf<Operation> = Operation extends { requestBody: Json<infer Body> }
  ? Body
  : Operation extends { parameters: { query?: infer Query } }
    ? [NonNullable<Query>] extends [never]
      ? Record<string, never>
      : NonNullable<Query>
    : never;

export type ReplyOf<Operation> = Operation extends { responses: { 200: Json<infer Body> } } ? Body : never;

export type Work = Schemas["control.request.Work"];
export type Worked = Schemas["control.reply.Worked"];
