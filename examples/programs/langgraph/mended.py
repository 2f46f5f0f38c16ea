"""A key made from the order makes it safe to run the tool again."""

from langchain.tools import tool
from shop import charge, record, run


@tool
def pay(order: int) -> str:
    """Charge the customer for an order."""
    record(order, charge(order, key=f"order-{order}"))
    return "Paid."


run(pay, order=1)
