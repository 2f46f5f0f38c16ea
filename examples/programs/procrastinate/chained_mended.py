"""The key is made from the order, so it is the same for every `pay` that `checkout` defers."""

from shop import app, charge, record, work


@app.task(name="checkout", retry=5)
def checkout(order: int) -> None:
    pay.defer(order=order)


@app.task(name="pay", retry=5)
def pay(order: int) -> None:
    record(order, charge(order, key=f"order-{order}"))


work(retry_stalled=True)
