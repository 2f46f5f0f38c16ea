"""A key made from the order makes it safe to run the step again, so a step that fails is retried too."""

from dbos import DBOS
from shop import charge, record, run


@DBOS.step(retries_allowed=True)
def pay(order: int) -> str:
    return charge(order, key=f"order-{order}")


@DBOS.workflow()
def checkout(order: int) -> None:
    record(order, pay(order))


run(checkout, order=1)
