"""Stalled and failed jobs are retried, and a key made from the order makes that safe."""

from shop import app, charge, record, work


@app.task(name="checkout", retry=5)
def checkout(order: int) -> None:
    record(order, charge(order, key=f"order-{order}"))


work(retry_stalled=True)
