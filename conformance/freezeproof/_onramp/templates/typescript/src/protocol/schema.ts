/** The parts of a JSON Schema that this code reads itself. */
export interface Schema {
  $ref?: string;
  type?: string;
  default?: unknown;
  properties?: Record<string, Schema>;
  additionalProperties?: Schema | boolean;
  items?: Schema;
  anyOf?: Schema[];
  discriminator?: { propertyName: string; mapping: Record<string, string> };
  [keyword: string]: unknown;
}

/** Why a value does not fit. It names no value, which may be secret. */
export class Misfit extends Error {}

/** Follows a reference within the document `root`. */
export function resolved(root: Schema, schema: Schema): Schema {
  const steps = schema.$ref?.split("/").slice(1);
  return steps?.reduce((part, step) => part[step] as Schema, root) ?? schema;
}
