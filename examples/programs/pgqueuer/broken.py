"""The job of a worker that died runs again from the start, and nothing tells the payment service so."""

import asyncio

import asyncpg
from pgqueuer import Job, PgQueuer
from shop import DATABASE_URL, charge, record, work


async def main() -> None:
    pool = await asyncpg.create_pool(DATABASE_URL, min_size=2)
    queue = PgQueuer.from_asyncpg_pool(pool)

    @queue.entrypoint("checkout")
    async def checkout(job: Job) -> None:
        assert job.payload
        order = int(job.payload)
        await record(pool, order, await charge(order))

    await work(queue)


asyncio.run(main())
