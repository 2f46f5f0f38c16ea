"""A tool that was cut off before its result was saved runs again, and nothing tells the payment service so."""

from langchain.tools import tool
from shop import charge, record, run


@tool
def pay(order: int) -> str:
    """Charge the customer for an order."""
    record(order, charge(order))
    return "Paid."


run(pay, order=1)
