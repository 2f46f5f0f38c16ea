"""What both forms share: the call to the payment service, the record of it, and how a workflow is run."""

import os
from collections.abc import Callable

import httpx
from dbos import DBOS, SetWorkflowID, SQLAlchemyDatasource
from sqlalchemy import text

DATABASE_URL = os.environ["DATABASE_URL"]

database = SQLAlchemyDatasource.create(DATABASE_URL)


def charge(order: int, key: str | None = None) -> str:
    headers = {"Idempotency-Key": key} if key else {}
    reply = httpx.post(f"{os.environ['PAY_URL']}/charges", json={"order": order}, headers=headers)
    return str(reply.raise_for_status().json()["id"])


# This needs no ON CONFLICT: DBOS notes in the same transaction that it ran.
@database.transaction
def record(order: int, charge_id: str) -> None:
    insert = text("INSERT INTO payments VALUES (:order, :charge_id)")
    database.sql_session().execute(insert, {"order": order, "charge_id": charge_id})


def run(checkout: Callable[[int], None], order: int) -> None:
    DBOS(config={"name": "shop", "system_database_url": DATABASE_URL, "run_migrations": False})
    DBOS.launch()
    with SetWorkflowID(f"order-{order}"):  # After a restart, this joins the workflow that DBOS has recovered.
        workflow = DBOS.start_workflow(checkout, order)
    workflow.get_result()
    DBOS.destroy()
