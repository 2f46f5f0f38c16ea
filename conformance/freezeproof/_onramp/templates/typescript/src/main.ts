// A backend for Freezeproof. All of it is yours to change; begin with operations.ts.
import { app } from "./operations";
import { run } from "./protocol/server";

run(app);
