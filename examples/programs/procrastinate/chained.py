"""The key is the job's id. But a `checkout` that runs again defers a second `pay`, which has another id."""

from procrastinate import JobContext
from shop import app, charge, record, work


@app.task(name="checkout", retry=5)
def checkout(order: int) -> None:
    pay.defer(order=order)


@app.task(name="pay", retry=5, pass_context=True)
def pay(context: JobContext, order: int) -> None:
    record(order, charge(order, key=f"job-{context.job.id}"))


work(retry_stalled=True)
