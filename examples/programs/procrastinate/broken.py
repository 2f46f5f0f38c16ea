"""Nothing retries the job of a worker that died, so that job stays `doing` for ever."""

from shop import app, charge, record, work


@app.task(name="checkout")
def checkout(order: int) -> None:
    record(order, charge(order))


work(retry_stalled=False)
