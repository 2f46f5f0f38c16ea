"""One run within one transaction: how it stands, and the changes that routes and workers share."""

from freezeproof_packs.pipeline.contracts.records import (
    CommandKind,
    CommandState,
    EventKind,
    GateKind,
    GateState,
    NextAction,
    Status,
    StepState,
)
from freezeproof_packs.pipeline.reference import director, rules, steps
from freezeproof_packs.pipeline.reference.ledger import Ledger
from freezeproof_packs.pipeline.reference.planning import Facts, Plan, Question, Task
from freezeproof_packs.pipeline.reference.policy import Gatekeeper
from freezeproof_packs.pipeline.reference.store import CommandRow, EventRow, GateRow, RunRow, StepRow
from freezeproof_reference.kit import Unit

REMEDIES = {
    Status.READY: CommandKind.CONTINUE,
    Status.PAUSED: CommandKind.RESUME,
    Status.INTERRUPTED: CommandKind.RECOVER,
    Status.FAILED: CommandKind.RETRY,
    Status.CANCELLED: CommandKind.TAKEOVER,
}


def active_command(db: Unit, run_id: str) -> CommandRow | None:
    return db.find(CommandRow, CommandRow.state.in_([CommandState.QUEUED, CommandState.RUNNING]), run_id=run_id)


class RunState:
    def __init__(self, ledger: Ledger, run_id: str) -> None:
        self.ledger, self.db = ledger, ledger.db
        self.run = self.db.get(RunRow, run_id)
        self.gates = list(self.db.all(GateRow, run_id=run_id))
        self.active = active_command(self.db, run_id)
        self.latest_step = self.db.find(StepRow, run_id=run_id)

    def facts(self) -> Facts:
        begun = self.unfinished_step()
        return Facts(
            self.ledger.heads,
            self.run.chapters,
            self.run.approvals,
            {Question(gate.kind, gate.artifact_id) for gate in self.gates if gate.state is GateState.APPROVED},
            {chapter for chapter, ticket in self.ledger.tickets.items() if ticket.repair_id},
            directed=bool(self.run.directed),
            policy=self.run.policy,
            model_calls=self.run.model_calls or 0,
            begun=Task.of(begun) if begun else None,
        )

    def plan(self) -> Plan:
        facts = self.facts()
        return Gatekeeper(facts).limit(director.plan(facts))

    def open_gates(self) -> dict[Question, GateRow]:
        return {Question(gate.kind, gate.artifact_id): gate for gate in self.gates if gate.state is GateState.OPEN}

    def status(self) -> Status:
        if self.run.halt:
            return self.run.halt
        if self.active:
            return Status.INTERRUPTED if rules.has_lapsed(self.active, self.db.now) else Status(self.active.state)
        plan = self.plan()
        if plan.tasks or set(plan.questions) - set(self.open_gates()):
            return Status.READY
        return Status.WAITING if plan.questions else Status.COMPLETED

    def next_action(self, status: Status | None = None) -> NextAction:
        status = status or self.status()
        if status is Status.WAITING:
            gate = next(iter(self.open_gates().values()))
            command = CommandKind.CONFIRM if gate.kind is GateKind.CANDIDATES else CommandKind.APPROVE
            return NextAction(command=command, gate_id=gate.id)
        tasks, begun = self.tasks_for(self.plan()), self.facts().begun
        task = begun if begun in tasks else next(iter(tasks), None)
        return NextAction(command=REMEDIES.get(status), **dict(task.at if task else {}))

    def tasks_for(self, plan: Plan) -> list[Task]:
        """Those that the active command allows."""
        only = self.active.only_step if self.active else None
        return [task for task in plan.tasks if only is None or task.at == only]

    def stopped_step(self) -> StepRow | None:
        """The step that a resume, recover or retry would take up."""
        step = self.latest_step
        if step is None or step.state in (StepState.SUCCEEDED, StepState.DISCARDED):
            return None
        return step if self.status() in (Status.PAUSED, Status.INTERRUPTED, Status.FAILED) else None

    def unfinished_step(self) -> StepRow | None:
        """Only the newest step can be."""
        step = self.latest_step
        return step if step and step.state in (StepState.RUNNING, StepState.SUSPENDED) else None

    def log(self, kind: EventKind, subject_id: str, summary: str) -> None:
        self.db.add(EventRow(run_id=self.run.id, kind=kind, subject_id=subject_id, summary=summary))

    def ask(self, questions: list[Question]) -> None:
        standing = self.open_gates()
        for question in questions:
            if question not in standing:
                gate = self.db.add(GateRow(run_id=self.run.id, state=GateState.OPEN, **question._asdict()))
                self.gates.append(gate)
                self.log(EventKind.GATE_OPENED, gate.id, gate.kind)

    def close_gate(self, gate: GateRow, state: GateState) -> None:
        gate.state = state
        self.log(EventKind.GATE_CLOSED, gate.id, f"{gate.kind} {state}")

    def end_step(self, step: StepRow, state: StepState) -> None:
        step.state = state
        if self.run.policy and steps.MODULES[step.kind].role:
            self.run.model_calls = (self.run.model_calls or 0) + 1
        self.log(EventKind.STEP_ENDED, step.id, f"{step.kind} {state}")

    def end_command(self, state: CommandState) -> None:
        """A worker that is still on it will find that it has ended, and save nothing."""
        if command := self.active:
            command.state, command.due_at, command.leased_until, self.active = state, None, None, None
            self.log(EventKind.COMMAND_ENDED, command.id, f"{command.kind} {state}")

    def halt(self, status: Status, command_state: CommandState) -> None:
        self.run.halt = status
        if step := self.unfinished_step():
            if status is Status.CANCELLED:
                self.end_step(step, StepState.DISCARDED)
            else:
                step.state = StepState.SUSPENDED
        self.end_command(command_state)

    def note_lapsed_lease(self) -> None:
        """Store what the projections already show."""
        if self.active and rules.has_lapsed(self.active, self.db.now):
            self.halt(Status.INTERRUPTED, CommandState.INTERRUPTED)


def withdraw_moot_gates(ledger: Ledger) -> None:
    """After any new version. The book's runs share its plan, so one's step can answer another's question."""
    asking = RunRow.id.in_(ledger.db.select(GateRow, state=GateState.OPEN).with_only_columns(GateRow.run_id))
    for run in ledger.db.all(RunRow, asking, book_id=ledger.book.id):
        state = RunState(ledger, run.id)
        questions = state.plan().questions
        for question, gate in state.open_gates().items():
            if question not in questions:
                state.close_gate(gate, GateState.WITHDRAWN)
