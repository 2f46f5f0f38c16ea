"""What both forms share: the call to the payment service, the record of it, and the worker's timers."""

import os
from datetime import timedelta

import asyncpg
import httpx
from pgqueuer import PgQueuer

DATABASE_URL = os.environ["DATABASE_URL"]


async def charge(order: int, key: str | None = None) -> str:
    headers = {"Idempotency-Key": key} if key else {}
    async with httpx.AsyncClient() as client:
        reply = await client.post(f"{os.environ['PAY_URL']}/charges", json={"order": order}, headers=headers)
    return str(reply.raise_for_status().json()["id"])


async def record(pool: asyncpg.Pool, order: int, charge_id: str) -> None:
    await pool.execute("INSERT INTO payments VALUES ($1, $2) ON CONFLICT DO NOTHING", order, charge_id)


async def work(queue: PgQueuer) -> None:
    # Both default to 30 seconds. They are short so that a test need not wait.
    await queue.run(dequeue_timeout=timedelta(seconds=0.5), heartbeat_timeout=timedelta(seconds=2))
