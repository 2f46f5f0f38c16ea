/** Freezeproof's backend protocol: routes, tokens, refusals, test controls and visible commits. */
export { App } from "./app";
export type { Context } from "./context";
export { hash } from "./hash";
export { Refusal } from "./refusal";
export type { Schemas } from "./types";
