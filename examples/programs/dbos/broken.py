"""A step that was cut off before its result was saved runs again, and nothing tells the payment service so."""

from dbos import DBOS
from shop import charge, record, run


@DBOS.step()
def pay(order: int) -> str:
    return charge(order)


@DBOS.workflow()
def checkout(order: int) -> None:
    record(order, pay(order))


run(checkout, order=1)
