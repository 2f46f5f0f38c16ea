// Make the tables, and queue one order.
import { boss, pool } from "./shop.js";

await pool.query("CREATE TABLE payments (order_id int PRIMARY KEY, charge_id text NOT NULL)");
await pool.end();

await boss.start();
await boss.createQueue("checkout");
await boss.send("checkout", { order: 1 }, { expireInSeconds: 3, retryLimit: 5 });
await boss.stop({ graceful: false });
