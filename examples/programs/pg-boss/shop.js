// What both forms share: the queue, the call to the payment service, and the record of it.
import pg from "pg";
import PgBoss from "pg-boss";

const connectionString = process.env.DATABASE_URL;

// Maintenance is what retries an expired job. It runs every second, not every two minutes, so that a test need not wait.
export const boss = new PgBoss({ connectionString, maintenanceIntervalSeconds: 1, pollingIntervalSeconds: 0.5 });
export const pool = new pg.Pool({ connectionString });
boss.on("error", console.error);
pool.on("error", console.error);

export async function charge(order, key) {
  const reply = await fetch(`${process.env.PAY_URL}/charges`, {
    method: "POST",
    headers: { "Content-Type": "application/json", ...(key && { "Idempotency-Key": key }) },
    body: JSON.stringify({ order }),
  });
  if (!reply.ok) throw new Error(`The payment service answered ${reply.status}`);
  return (await reply.json()).id;
}

export async function record(order, chargeId) {
  await pool.query("INSERT INTO payments VALUES ($1, $2) ON CONFLICT DO NOTHING", [order, chargeId]);
}
