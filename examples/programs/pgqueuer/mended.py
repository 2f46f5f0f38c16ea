"""A key made from the order makes it safe to run the job again, so a job that fails is retried too."""

import asyncio

import asyncpg
from pgqueuer import DatabaseRetryEntrypointExecutor, Job, PgQueuer
from shop import DATABASE_URL, charge, record, work


async def main() -> None:
    pool = await asyncpg.create_pool(DATABASE_URL, min_size=2)
    queue = PgQueuer.from_asyncpg_pool(pool)

    @queue.entrypoint("checkout", executor_factory=DatabaseRetryEntrypointExecutor)
    async def checkout(job: Job) -> None:
        assert job.payload
        order = int(job.payload)
        await record(pool, order, await charge(order, key=f"order-{order}"))

    await work(queue)


asyncio.run(main())
