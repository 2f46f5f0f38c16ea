"""Make the tables, and queue one order."""

import asyncio

import asyncpg
from pgqueuer import AsyncpgDriver, Queries
from shop import DATABASE_URL


async def main() -> None:
    connection = await asyncpg.connect(DATABASE_URL)
    await connection.execute("CREATE TABLE payments (order_id int PRIMARY KEY, charge_id text NOT NULL)")
    queries = Queries(AsyncpgDriver(connection))
    await queries.install()
    await queries.enqueue("checkout", b"1")
    await connection.close()


asyncio.run(main())
