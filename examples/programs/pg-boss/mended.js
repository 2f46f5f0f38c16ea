// A key made from the order makes it safe to run the job again.
import { boss, charge, record } from "./shop.js";

await boss.start();
await boss.work("checkout", async ([job]) => {
  const { order } = job.data;
  await record(order, await charge(order, `order-${order}`));
});
