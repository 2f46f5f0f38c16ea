"""What every form shares: the app, its worker, the call to the payment service, and the record of it."""

import os

import httpx
import procrastinate
import psycopg

DATABASE_URL = os.environ["DATABASE_URL"]
STALLED_AFTER_SECONDS = 2  # The default is 30. All timers here are short, so that a test need not wait.

app = procrastinate.App(connector=procrastinate.PsycopgConnector(conninfo=DATABASE_URL))


def charge(order: int, key: str | None = None) -> str:
    headers = {"Idempotency-Key": key} if key else {}
    reply = httpx.post(f"{os.environ['PAY_URL']}/charges", json={"order": order}, headers=headers)
    return str(reply.raise_for_status().json()["id"])


def record(order: int, charge_id: str) -> None:
    with psycopg.connect(DATABASE_URL) as connection:
        connection.execute("INSERT INTO payments VALUES (%s, %s) ON CONFLICT DO NOTHING", (order, charge_id))


async def retry_stalled_jobs(timestamp: int) -> None:
    for job in await app.job_manager.get_stalled_jobs(seconds_since_heartbeat=STALLED_AFTER_SECONDS):
        await app.job_manager.retry_job(job)


def work(*, retry_stalled: bool) -> None:
    if retry_stalled:
        task = app.task(queueing_lock="retry_stalled_jobs")(retry_stalled_jobs)
        app.periodic(cron="* * * * * *")(task)  # Every second.
    app.run_worker(fetch_job_polling_interval=0.5, update_heartbeat_interval=0.5)
