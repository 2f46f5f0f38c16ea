import { Ajv2020, type ValidateFunction } from "ajv/dist/2020.js";
import addFormats from "ajv-formats";
import { complete } from "./complete";
import { Misfit, resolved, type Schema } from "./schema";

// The harness starts a process for every run, so Ajv is told to spend no time on the schemas themselves.
const ajv = new Ajv2020({ strict: false, meta: false, validateSchema: false, code: { optimize: false } });
addFormats(ajv);

/** One schema of a document. It is compiled when it is first used. */
export class Shape {
  #fits?: ValidateFunction;

  constructor(
    private readonly root: Schema,
    private readonly schema: Schema = root,
  ) {}

  /** Checks a JSON value that came from outside, and completes it. */
  accept(value: unknown): unknown {
    this.#fits ??= ajv.compile({ components: this.root.components, ...this.schema });
    if (this.#fits(value)) return complete(this.root, this.schema, value);
    const { instancePath, message, params } = this.#fits.errors![0]!;
    throw new Misfit(`${instancePath || "/"}: ${message} ${params.additionalProperty ?? ""}`.trim().slice(0, 400));
  }

  typeOf(field: string): string | undefined {
    return resolved(this.root, this.schema.properties?.[field] ?? {}).type;
  }
}
