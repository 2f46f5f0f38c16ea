// Reads {lenient, schemas, values} and prints what Ajv says against each schema, and which values it refuses.
import { readFileSync } from "node:fs";
import { Ajv2020 } from "ajv/dist/2020.js";
import addFormats from "ajv-formats";

const { lenient, schemas, values } = JSON.parse(readFileSync(0, "utf8"));
const ajv = lenient ? addFormats(new Ajv2020({ strict: false })) : new Ajv2020();
const complaints = {};
const refused = [];
for (const [name, schema] of Object.entries(schemas)) {
  console.warn = (warning) => (complaints[name] = warning);
  try {
    const fits = ajv.compile(schema);
    refused.push(...values.filter((value) => !fits(value)));
  } catch (error) {
    complaints[name] = error.message;
  }
}
console.log(JSON.stringify({ complaints, refused }));
