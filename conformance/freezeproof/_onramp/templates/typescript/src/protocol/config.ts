import { readContract } from "./contracts";
import type { Schema } from "./schema";
import { Shape } from "./shape";
import type { Schemas } from "./types";

/** How the backend is to run. contracts/schemas/Config.json describes each field. */
export interface Config {
  instance_id: string;
  identity_key: string;
  testing: boolean;
  workers_run: boolean;
  clock_offset_seconds: number;
  limits: Required<Schemas["control.reply.Limits"]>;
  telemetry: { endpoints: string[]; sampling_rate: number; queue_size: number };
  services: Record<string, string>;
  settings: Record<string, Record<string, unknown>>;
}

export function environment(name: string): string {
  const value = process.env[name];
  if (!value) throw new Error(`the variable ${name} is not set`);
  return value;
}

export function readConfig(): Config {
  const given = { limits: {}, telemetry: {}, ...JSON.parse(environment("FREEZEPROOF_CONFIG")) };
  return new Shape(readContract<Schema>("schemas/Config.json")).accept(given) as Config;
}

/** The address at which a fake service answers. Its paths begin with `/<name>/`. */
export function serviceUrl(config: Config, name: string): string {
  return config.services[name] ?? environment("FREEZEPROOF_WORLD_URL");
}
