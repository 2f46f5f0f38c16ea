// The tutorial's effects backend, on the TypeScript starter. It keeps one promise: effects.crash-before-receipt.
import { randomUUID } from "node:crypto";
import { App, hash, Refusal, type Context, type Schemas } from "./protocol";

const REPORT = "effects.reply.ActionReport";
type Report = Schemas[typeof REPORT];
type Answer = Schemas["tools.reply.ToolAnswer"];

export const app = new App({ build: "1" });

const TOOL = "effects.reply.ToolVersion";

app.serve("effects.register_tool", (ctx, request) => ctx.save(TOOL, request.tool, ctx.new(request)));

app.serve("effects.prepare", async (ctx, request) => {
  const tool = ctx.load(TOOL, request.tool);
  const { name, ...operation } = tool.operations.find((each) => each.name === request.operation)!;
  const fields = { ...request, ...operation, tool_version: tool.version, tool_version_id: tool.id };
  const action = ctx.new({
    ...(fields as Required<typeof fields>),
    action_hash: hash("action", fields),
    principal: ctx.identity.principal,
    state: "ready",
    effect: "unconfirmed",
    cancel_requested: false,
  });
  await ctx.save(REPORT, action.id, { action, attempts: [], reconciliations: [] });
  return action;
});

app.serve("effects.action", (ctx, { action_id }) => ctx.load(REPORT, action_id));

app.serve("effects.actions", (ctx, { limit }) => {
  const actions = ctx.all(REPORT).map(({ action }) => action);
  return { items: actions.slice(0, limit) };
});

app.serve("effects.dispatch", async (ctx, { action_id }) => {
  const report = ctx.load(REPORT, action_id);
  const { tenant, tool, tool_version, operation, target, parameters, state } = report.action;
  if (state !== "ready") return report;
  const asked = { idempotency_key: randomUUID(), action: "call_tool", resource: tool } as const;
  const allow = await ctx.callPeer("security.authorize", asked);
  if (allow.outcome !== "allow") return report;
  report.attempts.push(ctx.new({ action_id, number: 1, phase: "sent", authorization_id: allow.id }));
  await store(ctx, report, { state: "attempting", effect: "unknown" });
  try {
    const call = { tenant, tool, tool_version, operation, target, parameters, action_id, attempt: 1 };
    return await finish(ctx, report, await ctx.callService("tools.call", call), "reply");
  } catch (error) {
    if (error instanceof Refusal && error.code === "unavailable") return ctx.load(REPORT, action_id);
    throw error;
  }
});

async function finish(ctx: Context, report: Report, answer: Answer, confirmed_by: "reply" | "reconciliation") {
  if (answer.status !== "executed") return report;
  report.receipt = ctx.new({
    action_id: report.action.id,
    action_hash: report.action.action_hash,
    attempt_ids: report.attempts.map(({ id }) => id),
    outcome: "executed",
    confirmed_by,
    remote_reference: answer.reference,
    remote_version: answer.version,
    result: answer.result,
  });
  return store(ctx, report, { state: "finished", effect: "executed" });
}

function store(ctx: Context, report: Report, changes: Partial<Report["action"]>) {
  Object.assign(report.action, changes);
  return ctx.save(REPORT, report.action.id, report);
}

app.worker = async (ctx) => {
  const unfinished = ctx.all(REPORT).filter(({ action }) => action.state === "attempting");
  for (const report of unfinished) {
    const { tenant, tool, id: action_id } = report.action;
    const answer = await ctx.callService("tools.lookup", { tenant, tool, action_id });
    const found = { action_id, attempt_id: report.attempts[0]!.id, evidence: answer.status };
    report.reconciliations.push(ctx.new({ ...found, method: "lookup", outcome: "executed" }));
    await finish(ctx, report, answer, "reconciliation");
  }
  return { steps: unfinished.length, more: false };
};
