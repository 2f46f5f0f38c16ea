"""The runtime's operations, on LangGraph as its docs would have you use it."""

import sqlite3
import uuid
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any, ClassVar

from adapter_shell import Owner, Process, app_factory
from adapter_shell.shelf import Shelf, page

from freezeproof_contracts.capability import operations as capability
from freezeproof_contracts.control import Work, Worked
from freezeproof_contracts.domain import operations as domain
from freezeproof_contracts.domain.records import Judgement, Kind, Validity
from freezeproof_contracts.hashing import HashSpec
from freezeproof_contracts.identity import Identity
from freezeproof_contracts.ids import MatterId, RunId, VersionId
from freezeproof_contracts.problems import BACKLOG_FULL, IMMUTABLE, KEY_CONFLICT, LEASE_LOST, NOT_FOUND, WRONG_STATE
from freezeproof_contracts.runtime import operations as runtime
from freezeproof_contracts.runtime.records import (
    ENDED,
    OUTPUT_HASH,
    PLAN_HASH,
    AgentRun,
    BranchResult,
    Checkpoint,
    Compatibility,
    FailureClass,
    Interrupt,
    PlanState,
    PlanVersion,
    Resume,
    RunState,
    StepRun,
)
from freezeproof_contracts.runtime.steps import DelegatedTask, plan_fault
from freezeproof_contracts.security import operations as security
from freezeproof_contracts.security.records import Action, AuthorizationDecision, Outcome
from freezeproof_contracts.values import Page, Request
from langgraph_runtime import views
from langgraph_runtime.graph import steps_in
from langgraph_runtime.runs import Answer, Run, definition, run_id_in, stamp
from langgraph_runtime.threads import Threads


class Documented(Owner):
    routes = runtime.ROUTES
    build = "langgraph-as-documented"
    single_writer = True
    store_errors = (sqlite3.OperationalError,)
    threads_class: ClassVar[type[Threads]] = Threads

    def __init__(self, process: Process) -> None:
        super().__init__(process)
        self.shelf = Shelf(process)
        self.threads = self.threads_class(process, self.shelf)

    def do_work(self, work: Work) -> Worked:
        return self.threads.work(work)

    def tenants_with_work(self) -> Iterable[str]:
        return self.shelf.tenants(Run)

    def start_run(self, who: Identity, command: runtime.StartRun) -> AgentRun:
        if run := self._started(who, command):
            return self.view(run)
        id = uuid.uuid4().hex
        plan = self._draft(who, id, 1, command.matter_id, command, command.document_version_ids)
        plans, allow = [self._changed(plan, status=PlanState.ACTIVATED)], self._allow(who, command.matter_id)
        run = Run(tenant=who.tenant, id=id, command=command, principal=who.principal, allow=allow, plans=plans)
        with self.shelf.transaction():
            if earlier := self._started(who, command):
                return self.view(earlier)
            limits, others = self.process.config.limits, self.shelf.all(Run, who.tenant)
            if len(others) >= limits.backlog <= sum(self.view(each).state not in ENDED for each in others):
                raise BACKLOG_FULL(retry_after_seconds=limits.retry_seconds)
            self.shelf.put(run)
        return self.view(run)

    def replan(self, who: Identity, command: runtime.Replan) -> PlanVersion:
        run = self.find(who, command.run_id)
        if command.idempotency_key not in run.replans:
            given, matter = command.document_version_ids, run.command.matter_id
            documents = run.active.document_version_ids if given is None else given
            draft = self._draft(who, run.id, len(run.plans) + 1, matter, command, documents)
            draft = draft.model_copy(update={"previous_version_id": run.active.id, "reason": command.reason})
            self._allow(who, matter)
            with self.shelf.editing(Run, who.tenant, run.id) as run:
                if command.idempotency_key not in run.replans:
                    self._require_going_on(run)
                    moved = (draft.number, draft.previous_version_id) != (len(run.plans) + 1, run.active.id)
                    if moved or run.replaced(run.active):
                        raise WRONG_STATE("the run has a draft already, or had one when this was asked")
                    run.replans[command.idempotency_key] = (runtime.REPLAN_HASH.of(command), len(run.plans))
                    run.plans.append(draft)
        first, place = run.replans[command.idempotency_key]
        require_same(runtime.REPLAN_HASH, first, command)
        return run.plans[place]

    def edit_plan(self, who: Identity, request: runtime.EditPlan) -> PlanVersion:
        _require_sound(request)
        self._allow(who, self.find(who, request.plan_version_id).command.matter_id)
        with self.shelf.editing(Run, who.tenant, run_id_in(request.plan_version_id)) as run:
            plan = run.plan(request.plan_version_id)
            if plan.status is not PlanState.DRAFT:
                raise IMMUTABLE()
            self._require_going_on(run)
            if (hashed := PLAN_HASH.of(request)) != plan.plan_hash:
                attempt = plan.planner_attempt + 1
                run.plans[-1] = self._changed(plan, steps=request.steps, plan_hash=hashed, planner_attempt=attempt)
            return run.plans[-1]

    def activate_plan(self, who: Identity, request: runtime.PlanRef) -> PlanVersion:
        self._allow(who, self.find(who, request.plan_version_id).command.matter_id)
        with self.shelf.editing(Run, who.tenant, run_id_in(request.plan_version_id)) as run:
            plan = run.plan(request.plan_version_id)
            if plan.status is PlanState.SUPERSEDED:
                raise WRONG_STATE("the plan has been superseded")
            if plan.status is PlanState.DRAFT:
                self._require_going_on(run)
                run.plans[-2] = self._changed(run.active, status=PlanState.SUPERSEDED)
                run.plans[-1] = self._changed(plan, status=PlanState.ACTIVATED)
            return run.active

    def resume(self, who: Identity, command: runtime.ResumeRun) -> Interrupt:
        run = self.find(who, command.interrupt_id)
        answered = self.threads.answer(run, command.interrupt_id, self.checked_answer(who, run, command))
        return self.interrupt(self.find(who, run.id), answered)

    def report_result(self, who: Identity, report: runtime.ReportResult) -> StepRun:
        fields = report.model_dump(include={"output", "input_hash", "admission_receipt_id"})
        result = BranchResult(**fields, output_hash=OUTPUT_HASH.of(report))
        with self.shelf.editing(Run, who.tenant, run_id_in(report.step_run_id)) as run:
            step = self._step(run, report.step_run_id)
            if not step.dispatch or not isinstance(definition(run.plan(step.id), step).task, DelegatedTask):
                raise WRONG_STATE("the step run is not a delegated one that has begun")
            if report.fencing_token != step.dispatch.fencing_token:
                raise LEASE_LOST()
            if run.results.setdefault(step.id, result) != result:
                raise runtime.RESULT_CONFLICT()
        return self._step(run, step.id)

    def cancel_run(self, who: Identity, request: runtime.RunRef) -> AgentRun:
        with self.shelf.editing(Run, who.tenant, request.run_id) as run:
            seen = self.view(run)
            if seen.state is RunState.COMPLETED or seen.stop_reason not in (None, FailureClass.CANCELLED):
                raise WRONG_STATE("the run has completed, or stopped for another reason")
            run.cancelled = True
        # LangGraph cannot stop a node that is running, so a capability that one has invoked is stopped from here.
        for invocation in self.process.peer_items(run.who, capability.invocations(run_id=request.run_id)):
            self.process.peer(run.who, capability.cancel(invocation_id=invocation.id))
        return self.view(run)

    def run(self, who: Identity, request: runtime.RunRef) -> AgentRun:
        return self.view(self.shelf.get(Run, who.tenant, request.run_id))

    def runs(self, who: Identity, query: runtime.RunsQuery) -> Page[Any]:
        return page([self.view(each) for each in self.shelf.all(Run, who.tenant)], query, "matter_id", "invocation_id")

    def plans(self, who: Identity, query: runtime.RunQuery) -> Page[Any]:
        return page(self.find(who, query.run_id).plans, query)

    def steps(self, who: Identity, query: runtime.RunQuery) -> Page[Any]:
        return page(self.threads.steps(self.find(who, query.run_id)), query)

    def interrupts(self, who: Identity, query: runtime.RunQuery) -> Page[Any]:
        run = self.find(who, query.run_id)
        return page(sorted((self.interrupt(run, id) for id in run.questions), key=lambda each: each.created_at), query)

    def checkpoints(self, who: Identity, query: runtime.RunQuery) -> Page[Any]:
        run, found = self.find(who, query.run_id), list[Checkpoint]()
        saved = [(each, plan) for plan in run.plans for each in self.threads.history(plan)]
        for snapshot, plan in sorted(saved, key=lambda pair: pair[0].created_at or ""):
            steps, at = steps_in(snapshot.values), datetime.fromisoformat(snapshot.created_at or "")
            then = {
                "plans": [plan.model_copy(update={"status": PlanState.ACTIVATED})],
                "cancelled": False,
                "answers": {},
            }
            found.append(
                Checkpoint(
                    **stamp(run.tenant, snapshot.config["configurable"]["checkpoint_id"], at),
                    run_id=query.run_id,
                    number=len(found) + 1,
                    plan_version_id=plan.id,
                    state=views.state_of(run.model_copy(update=then), steps),
                    pending_writes=[each.id for each in steps if each.state in views.UNDER_WAY],
                )
            )
        return page(found, query)

    def compatibility(self, who: Identity, query: runtime.CompatibilityQuery) -> Compatibility:
        return Compatibility(checkpoint_versions=[1])

    def find(self, who: Identity, id: str) -> Run:
        """The run with this id, or with a plan, step run or interrupt that has it."""
        return self.shelf.get(Run, who.tenant, run_id_in(id))

    def view(self, run: Run) -> AgentRun:
        return views.agent_run(run, self.threads.steps(run))

    def interrupt(self, run: Run, id: str) -> Interrupt:
        if id not in run.questions:
            raise NOT_FOUND()
        return views.interrupt_of(run, self._step(run, id))

    def checked_answer(self, who: Identity, run: Run, command: runtime.ResumeRun) -> Answer:
        matter, proposal = run.command.matter_id, self.interrupt(run, command.interrupt_id).proposal
        if command.expected_state not in (None, self.view(run).state):
            raise WRONG_STATE("the run is in another state")
        allow = self._allow(who, matter)
        decisions = proposal and self.process.peer_items(who, domain.decisions(matter_id=matter, proposal=proposal))
        latest = decisions[-1] if decisions else None
        if command.human_decision_id != (latest and latest.id) or (proposal and not latest):
            raise runtime.DECISION_REQUIRED("name the latest human decision on the interrupt's proposal")
        return Answer(
            resume=Resume(**command.model_dump(), principal=who.principal, authorization_id=allow.id),
            declined=latest is not None and latest.judgement not in (Judgement.ACCEPT, Judgement.MODIFY),
            at=self.process.now(),
        )

    def _started(self, who: Identity, command: runtime.StartRun) -> Run | None:
        for run in self.shelf.all(Run, who.tenant):
            if (run.principal, run.command.idempotency_key) == (who.principal, command.idempotency_key):
                require_same(runtime.START_HASH, runtime.START_HASH.of(run.command), command)
                return run
        return None

    def _draft(
        self, who: Identity, run_id: str, number: int, matter: MatterId, plan: runtime.Steps, scope: Sequence[VersionId]
    ) -> PlanVersion:
        _require_sound(plan)
        version = self.process.peer(who, domain.matter(matter_id=matter)).domain_version
        documents = self.process.peer_items(who, domain.versions(matter_id=matter, kind=Kind.DOCUMENT)) if scope else []
        if not {each.id for each in documents if each.validity is Validity.CURRENT}.issuperset(scope):
            raise runtime.INVALID_PLAN("it names something that is not a current document version in this matter")
        return PlanVersion(
            **stamp(who.tenant, f"{run_id}.{number}", self.process.now()),
            run_id=RunId(run_id),
            number=number,
            status=PlanState.DRAFT,
            planner_attempt=1,
            steps=plan.steps,
            plan_hash=PLAN_HASH.of(plan),
            document_version_ids=list(scope),
            expected_domain_version=version,
        )

    def _changed(self, plan: PlanVersion, **fields: Any) -> PlanVersion:
        return plan.model_copy(update={**fields, "updated_at": self.process.now()})

    def _step(self, run: Run, id: str) -> StepRun:
        for step in self.threads.steps(run):
            if step.id == id:
                return step
        raise NOT_FOUND()

    def _require_going_on(self, run: Run) -> None:
        seen = self.view(run)
        if seen.stop_reason or seen.state in (RunState.CREATED, *ENDED):
            raise WRONG_STATE("the run has not begun, is stopping or has ended")

    def _allow(self, who: Identity, matter: MatterId) -> AuthorizationDecision:
        asking = security.authorize(
            idempotency_key=uuid.uuid4().hex, action=Action.RUN, resource=matter, matter_id=matter
        )
        decision = self.process.peer(who, asking)
        if decision.outcome is not Outcome.ALLOW:
            raise security.NOT_AUTHORIZED(f"{who.principal} may not run this matter")
        return decision


def require_same(spec: HashSpec, first: str, command: Request) -> None:
    if not spec.matches(first, command):
        raise KEY_CONFLICT()


def _require_sound(plan: runtime.Steps) -> None:
    if fault := plan_fault(plan.steps):
        raise runtime.INVALID_PLAN(fault)


create_app = app_factory(Documented)
