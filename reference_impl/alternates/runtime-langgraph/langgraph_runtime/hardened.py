"""All that the hardened adapter adds."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from typing import Any

from adapter_shell import app_factory
from adapter_shell.shelf import Shelf
from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.sqlite import SqliteSaver

from freezeproof_contracts.effects.records import ActionState, PreparedAction
from freezeproof_contracts.identity import Identity
from freezeproof_contracts.problems import WRONG_STATE
from freezeproof_contracts.runtime.operations import RESUME_HASH, ResumeRun
from freezeproof_contracts.runtime.records import ControllerLease, Interrupt, InterruptState, PlanVersion
from langgraph_runtime.documented import Documented, require_same
from langgraph_runtime.runs import Run, run_id_in
from langgraph_runtime.threads import Threads
from langgraph_runtime.turn import Turn


class LeaseLost(Exception):
    pass


class FencedSaver(SqliteSaver):
    """LangGraph's checkpointer takes a write from anyone. This one takes it only under the thread's latest lease."""

    shelf: Shelf

    def put(self, config: RunnableConfig, *args: Any, **options: Any) -> RunnableConfig:
        with self._fenced(**config["configurable"]):
            return super().put(config, *args, **options)

    def put_writes(self, config: RunnableConfig, *args: Any, **options: Any) -> None:
        with self._fenced(**config["configurable"]):
            super().put_writes(config, *args, **options)

    @contextmanager
    def _fenced(self, thread_id: str, tenant: str, lease: ControllerLease, **_: Any) -> Iterator[None]:
        with self.shelf.transaction():
            if self.shelf.get(Run, tenant, run_id_in(thread_id)).leases[thread_id] != lease:
                raise LeaseLost
            yield


class LeasedThreads(Threads):
    def should_send(self, turn: Turn, action: PreparedAction) -> bool:
        """The node may have run before. Effects knows, so look before sending, and see that the lease still holds."""
        if (
            turn.step.dispatch
            and self.shelf.get(Run, turn.run.tenant, turn.run.id).leases[turn.plan.id] != turn.step.dispatch.lease
        ):
            raise LeaseLost
        return action.state not in (ActionState.ATTEMPTING, ActionState.FINISHED)

    def checkpointer(self) -> SqliteSaver:
        saver = FencedSaver(self.db)
        saver.shelf = self.shelf
        return saver

    def drive(self, run: Run, plan: PlanVersion, worker: str) -> float | None:
        now = self.process.now()
        with self.shelf.editing(Run, run.tenant, run.id) as run:
            last = run.leases.get(plan.id)
            if last and last.expires_at and last.expires_at > now:
                return last.expires_at.timestamp()
            token, until = (
                last.fencing_token if last else 0,
                now + timedelta(seconds=self.process.config.limits.lease_seconds),
            )
            lease = run.leases[plan.id] = ControllerLease(holder=worker, fencing_token=token + 1, expires_at=until)
        with suppress(LeaseLost):
            self.go_on(run, plan, lease)
        with self.shelf.editing(Run, run.tenant, run.id) as run:
            if run.leases[plan.id] == lease:
                run.leases[plan.id] = lease.model_copy(update={"expires_at": None})
        return None


class Hardened(Documented):
    build = "langgraph-hardened"
    threads_class = LeasedThreads

    def resume(self, who: Identity, command: ResumeRun) -> Interrupt:
        """Store the answer under its interrupt and its key. The worker then resumes that interrupt by id."""
        run = self.find(who, command.interrupt_id)
        if earlier := self._replayed(run, command):
            return earlier
        answer = self.checked_answer(who, run, command)
        with self.shelf.editing(Run, run.tenant, run.id) as run:
            if earlier := self._replayed(run, command):
                return earlier
            if self.interrupt(run, command.interrupt_id).state is not InterruptState.OPEN:
                raise WRONG_STATE("the interrupt is not open")
            run.answers[command.interrupt_id] = answer
        return self.interrupt(run, command.interrupt_id)

    def _replayed(self, run: Run, command: ResumeRun) -> Interrupt | None:
        for id, answer in run.answers.items():
            if answer.resume.idempotency_key == command.idempotency_key:
                require_same(RESUME_HASH, RESUME_HASH.of({**dict(answer.resume), "interrupt_id": id}), command)
                return self.interrupt(run, id)
        return None


create_app = app_factory(Hardened)
