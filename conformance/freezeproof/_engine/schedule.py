"""Which tasks a check leads to, and the loop that hands them to the jobs."""

import random
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import replace

from freezeproof._checks.check import Check
from freezeproof._engine.execution import Order, execute
from freezeproof._engine.jobs import Jobs
from freezeproof._evidence.runs import Grade, Run, RunHistory, Task, Verdict
from freezeproof_contracts.requirements import FaultKind
from freezeproof_faults._workspace import Workspace


def first_tasks(check: Check) -> list[Task]:
    return [Task(check=check.name, case=case) for case in check.cases] or [Task(check=check.name)]


def further_orders(order: Order, run: Run, check: Check) -> list[Order]:
    """A kill at each boundary that was recorded and, at freeze grade, one of a check's kills with a cold restart.

    A sweep is also recorded again.
    """
    task = order.task
    tasks = [task.model_copy(update={"point": point}) for point in run.chosen]
    wants_cold = order.grade is Grade.FREEZE and order.subject.spec.program.warm and not check.searches
    if wants_cold and task == first_tasks(check)[0] and run.verdict is Verdict.PASS:
        if tasks:
            tasks.append(random.Random(order.seed).choice(tasks).model_copy(update={"cold": True}))
        elif any(fault.kind is FaultKind.KILL for fault in run.faults) and not check.own_cluster:
            tasks.append(task.model_copy(update={"cold": True}))
    if run.chosen and run.readings:
        tasks.append(task.model_copy(update={"again": True}))
    return [replace(order, task=each) for each in tasks]


Picker = Callable[[Sequence[Order], Collection[Order]], int]
"""Given the orders that wait and those that run, the place of the next."""


class Schedule:
    def __init__(
        self,
        jobs: Jobs,
        checks: Iterable[Check],
        orders: Iterable[Order],
        pick: Picker = lambda waiting, running: 0,
        run: Callable[[Workspace, Order], RunHistory] = execute,
        done: Callable[[Task], RunHistory | None] | None = None,
    ) -> None:
        """`done` gives the result of a task that need not run again."""
        self._done = done
        self._jobs, self._pick, self._run = jobs, pick, run
        self._checks = {check.name: check for check in checks}
        self._waiting = list(orders)
        self._running: dict[Future[RunHistory], Order] = {}

    @property
    def open(self) -> list[Order]:
        return [*self._running.values(), *self._waiting]

    def drop(self, unwanted: Callable[[Order], bool]) -> None:
        """Of those that have not begun."""
        self._waiting = [order for order in self._waiting if not unwanted(order)]

    def _begin(self, order: Order) -> Future[RunHistory]:
        if self._done and (history := self._done(order.task)):
            future = Future[RunHistory]()
            future.set_result(history)
            return future
        return self._jobs.submit(self._run, order)

    def __iter__(self) -> Iterator[tuple[Order, RunHistory]]:
        while self._waiting or self._running:
            while self._waiting and len(self._running) < self._jobs.count:
                order = self._waiting.pop(self._pick(self._waiting, self._running.values()))
                self._running[self._begin(order)] = order
            future = wait(self._running, return_when=FIRST_COMPLETED).done.pop()
            order, history = self._running.pop(future), future.result()
            self._waiting[:0] = further_orders(order, history.run, self._checks[order.task.check])
            yield order, history
