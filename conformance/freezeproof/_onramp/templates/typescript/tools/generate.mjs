// Writes the types of the contracts into generated/, with openapi-typescript.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import openapiTS, { astToString } from "openapi-typescript";

/** What this backend receives has its defaults filled in, so there a field that has one is never absent. */
async function generate(name, file, received) {
  const document = JSON.parse(readFileSync(`contracts/${file}`, "utf8"));
  for (const [title, schema] of Object.entries(document.components.schemas)) {
    if (!title.includes(`.${received}.`) || !schema.properties) continue;
    const filled = Object.keys(schema.properties).filter((field) => schema.properties[field].default != null);
    schema.required = [...(schema.required ?? []), ...filled];
  }
  for (const { get } of received === "request" ? Object.values(document.paths) : []) {
    for (const parameter of get?.parameters ?? []) parameter.required ||= parameter.schema.default != null;
  }
  writeFileSync(`generated/${name}.d.ts`, astToString(await openapiTS(document, { defaultNonNullable: false })));
}

mkdirSync("generated", { recursive: true });
await generate("peers", "peers.openapi.json", "reply");
await generate("services", "world.openapi.json", "reply");
await generate("control", "control.openapi.json", "request");
await generate("api", "openapi.json", "request"); // Last, since make takes this file as the sign that all are there.
