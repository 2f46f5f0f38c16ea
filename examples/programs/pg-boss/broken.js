// The job of a worker that died expires and runs again from the start, and nothing tells the payment service so.
import { boss, charge, record } from "./shop.js";

await boss.start();
await boss.work("checkout", async ([job]) => {
  const { order } = job.data;
  await record(order, await charge(order));
});
