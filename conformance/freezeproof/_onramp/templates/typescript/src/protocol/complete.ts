import { Misfit, resolved, type Schema } from "./schema";

const MAX_FREE_DEPTH = 32;

/** Fills in defaults at every depth, and drops each null that means the same as an absent field. */
export function complete(root: Schema, schema: Schema, value: unknown): unknown {
  if (isFree(schema) || isFree(schema.additionalProperties)) {
    checkFree(value, MAX_FREE_DEPTH);
    return value;
  }
  if (typeof value !== "object" || value === null) return value;
  const form = schema.$ref ? resolved(root, schema) : branch(root, schema, value);
  if (form) return complete(root, form, value);
  if (Array.isArray(value)) return value.map((item) => complete(root, schema.items ?? {}, item));

  const fields = new Map(Object.entries(schema.properties ?? {}));
  const defaults = [...fields].flatMap(([name, field]) => (field.default == null ? [] : [[name, field.default]]));
  const others = typeof schema.additionalProperties === "object" ? schema.additionalProperties : {};
  return Object.fromEntries(
    Object.entries({ ...structuredClone(Object.fromEntries(defaults)), ...value })
      .filter(([name, part]) => part !== null || fields.get(name)?.default !== null)
      .map(([name, part]) => [name, complete(root, fields.get(name) ?? others, part)]),
  );
}

/** The form of a union that a value has, if that can be told. */
function branch(root: Schema, { discriminator, anyOf = [] }: Schema, value: object): Schema | undefined {
  if (discriminator) {
    const $ref = discriminator.mapping[Reflect.get(value, discriminator.propertyName)];
    if (!$ref) throw new Misfit(`an object lacks the field ${discriminator.propertyName}, which says what it is`);
    return { $ref };
  }
  const type = Array.isArray(value) ? "array" : "object";
  const forms = anyOf.filter((form) => (resolved(root, form).type ?? type) === type);
  return forms.length === 1 ? forms[0] : undefined;
}

/** Whether a schema allows any JSON, as that of a tool's parameters does. */
function isFree(schema: Schema | boolean | undefined): boolean {
  return typeof schema === "object" && Boolean(schema.$ref?.endsWith("JsonValue"));
}

/** Holds free JSON to the limits that its schema cannot state. */
function checkFree(value: unknown, depth: number): void {
  // From 1e21 on, a number is written as no integer.
  if (typeof value === "number" && Math.abs(value) >= 2 ** 53 && Math.abs(value) < 1e21) {
    throw new Misfit("an integer must be below 2^53");
  }
  if (typeof value !== "object" || value === null) return;
  if (depth === 0) throw new Misfit(`JSON may nest at most ${MAX_FREE_DEPTH} levels deep`);
  for (const part of Object.values(value)) checkFree(part, depth - 1);
}
