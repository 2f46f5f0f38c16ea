"""Two versions of one dataset, two runs, their release evidence and an event, against a pure model."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from freezeproof.checks import Driver, Intent, Model, Move, Stage, Step, machine, pairs_of
from freezeproof_contracts.evaluation import operations as evaluation
from freezeproof_contracts.evaluation.datasets import DatasetPolicies, DatasetVersion
from freezeproof_contracts.evaluation.lifecycles import DATASET, RUN
from freezeproof_contracts.evaluation.records import Variable
from freezeproof_contracts.evaluation.runs import EvalRun, Metric
from freezeproof_contracts.lifecycles import Lifecycle
from freezeproof_contracts.operations import Call
from freezeproof_contracts.problems import IMMUTABLE, KEY_CONFLICT, WRONG_STATE
from freezeproof_scenarios.evaluation import given
from freezeproof_scenarios.evaluation._events import event
from freezeproof_scenarios.evaluation.given import case, sample
from freezeproof_scenarios.model_gateway.given import chat

SLOTS = (0, 1)
SAMPLED, SHORT = SLOTS
"""The first run has a sample for each case, and the second lacks one."""
UNFINISHED = ("created", "running")
IN_USE = ("versioned", "frozen")
WORK = ("begin", "finish")
_RUN_EVENTS = {"abort": "abort_run", "assess": "assess_release", "compare": "compare"}


@dataclass(frozen=True)
class Version:
    state: str = "draft"
    relabelled: bool = False
    number: int | None = None


@dataclass(frozen=True)
class Run:
    version: int
    state: str = "created"
    score: float | None = None
    verdicts: tuple[str, ...] = ()


@dataclass(frozen=True)
class State:
    versions: tuple[Version | None, ...] = (None, None)
    runs: tuple[Run | None, ...] = (None, None)
    events: int = 0

    def with_version(self, slot: int, version: Version) -> "State":
        return replace(self, versions=(*self.versions[:slot], version, *self.versions[slot + 1 :]))

    def with_run(self, slot: int, run: Run) -> "State":
        return replace(self, runs=(*self.runs[:slot], run, *self.runs[slot + 1 :]))


class Evaluations(Model[State]):
    initial = State()
    pairs = (
        pairs_of(DATASET, "edit_draft", "publish_dataset", "start_run")
        | pairs_of(RUN, "abort_run", "assess_release", "compare")
        | {("created", "score"), ("running", "score"), ("versioned", "supersede"), ("frozen", "supersede")}
        | {("created", "record_event")}
    )

    def moves(self, state: State) -> Sequence[Move]:
        """One run at most is unfinished, since a worker may take any that is."""
        drafted = [slot for slot in SLOTS if state.versions[slot]]
        started = {slot: run for slot, run in enumerate(state.runs) if run}
        busy = any(run.state in UNFINISHED for run in started.values())
        return [
            ("record",),
            *(("draft", slot) for slot in SLOTS),
            *((name, slot) for slot in drafted for name in ("edit", "publish")),
            *(("start", slot, version) for slot in SLOTS for version in drafted if slot in started or not busy),
            *((name, slot) for slot in started for name in ("abort", "assess", "compare")),
            *(("begin", slot) for slot, run in started.items() if run.state == "created"),
            *(("finish", slot) for slot, run in started.items() if run.state == "running"),
        ]

    def step(self, state: State, move: Move) -> Step[State]:
        match move:
            case ("record",):
                return Step(replace(state, events=1), covers=(("created", "record_event"),))
            case ("draft", slot):
                return Step(state.with_version(slot, state.versions[slot] or Version()))
            case ("edit", slot):
                return _edit(state, slot)
            case ("publish", slot):
                return _publish(state, slot)
            case ("start", slot, version):
                return _start(state, slot, version)
        return _on_run(state, *move)

    def repeatable(self, move: Move) -> bool:
        return move[0] not in WORK

    def overlapped(self, state: State, first: Move, second: Move) -> Collection[State]:
        if first[0] in WORK or second[0] in WORK or first[0] == second[0] == "start":
            return ()
        return [self.step(self.step(state, a).state, b).state for a, b in ((first, second), (second, first))]

    def lifecycle_states(self, state: State) -> Mapping[str, tuple[Lifecycle, str | None]]:
        return {
            **{f"version {slot}": (DATASET, each.state) for slot, each in enumerate(state.versions) if each},
            **{f"run {slot}": (RUN, each.state) for slot, each in enumerate(state.runs) if each},
        }

    def intent_of(self, state: State, move: Move) -> Intent:
        match move:
            case ("edit", slot):
                return Intent("edit_draft", at=[f"version {slot}"])
            case ("publish", slot):
                return Intent("publish_dataset", at=[f"version {slot}"], also=["supersede"])
            case ("start", slot, on):  # A repeat is answered by its key, whatever has become of the version.
                return Intent(
                    "start_run", operation=evaluation.start_run, at=() if state.runs[slot] else [f"version {on}"]
                )
            case (name, slot) if name != "draft":
                return Intent(_RUN_EVENTS.get(name, "score"), at=[f"run {slot}"])
        return Intent()


def _edit(state: State, slot: int) -> Step[State]:
    version = state.versions[slot]
    assert version
    covers = ((version.state, "edit_draft"),)
    if version.state != "draft":
        return Step(state, (IMMUTABLE,), covers)
    return Step(state.with_version(slot, replace(version, relabelled=True)), covers=covers)


def _publish(state: State, slot: int) -> Step[State]:
    version, other = state.versions[slot], state.versions[1 - slot]
    assert version
    covers = ((version.state, "publish_dataset"),)
    if version.state != "draft":
        return Step(state, () if version.state in IN_USE else (WRONG_STATE,), covers)
    if other is None or other.state == "draft":
        return Step(state.with_version(slot, replace(version, state="versioned", number=1)), covers=covers)
    state = state.with_version(slot, replace(version, state="versioned", number=2))
    covers_both = (*covers, (other.state, "supersede"))
    return Step(state.with_version(1 - slot, replace(other, state="superseded")), covers=covers_both)


def _start(state: State, slot: int, on: int) -> Step[State]:
    run, version = state.runs[slot], state.versions[on]
    assert version
    if run:
        return Step(state, () if run.version == on else (KEY_CONFLICT,))
    covers = ((version.state, "start_run"),)
    if version.state not in IN_USE:
        return Step(state, (WRONG_STATE,), covers)
    return Step(state.with_version(on, replace(version, state="frozen")).with_run(slot, Run(on)), covers=covers)


def _on_run(state: State, name: str, slot: int) -> Step[State]:
    run = state.runs[slot]
    assert run
    operation = _RUN_EVENTS.get(name, "score")
    covers = ((run.state, operation),)
    match name:
        case "begin":
            run = replace(run, state="running")
        case "finish" if slot == SHORT:
            run = replace(run, state="blocked")
        case "finish":
            version = state.versions[run.version]
            run = replace(run, state="completed", score=0.5 if version and version.relabelled else 1)
        case "abort" if run.state in (*UNFINISHED, "failed"):
            run = replace(run, state="failed")
        case "assess" if run.state not in UNFINISHED:
            run = replace(run, verdicts=({None: "blocked", 0.5: "fail", 1: "pass"}[run.score],))
        case "compare" if run.state not in UNFINISHED:
            pass
        case _:
            return Step(state, (WRONG_STATE,), covers)
    return Step(state.with_run(slot, run), covers=covers)


CASES = [case("a"), case("b")]
RELABELLED = [case("a"), case("b", expected_answer="Otherwise.")]


class EvaluationDriver(Driver):
    """A version carries its slot as its labelling policy, and a run as its seed."""

    def __init__(self, s: Stage) -> None:
        super().__init__(s)
        self.versions: dict[int, DatasetVersion] = {}
        self.runs: dict[int, EvalRun] = {}
        given.readable(s)
        self.event = event(s)
        self.how = given.unhurried(s)

    def prepare(self, move: Move) -> Call[Any] | Callable[[], object]:
        name, slot = move[0], move[1] if len(move) > 1 else 0
        key = f"key-{slot}"
        match name:
            case "record":
                return self.event
            case "draft":
                policies = DatasetPolicies(labelling_policy_version=str(slot))
                return evaluation.draft_dataset(idempotency_key=key, dataset="leases", cases=CASES, policies=policies)
            case "edit":
                return evaluation.edit_draft(dataset_version_id=self.versions[slot].id, cases=RELABELLED)
            case "publish":
                return evaluation.publish_dataset(dataset_version_id=self.versions[slot].id)
            case "start":
                samples = [sample("a"), sample("b")] if slot == SAMPLED else [sample("a")]
                start = given.starting(self.s, self.versions[move[2]], samples, seed=slot, **self.how)
                return start.but(idempotency_key=key)
        run = self.runs[slot]
        match name:
            case "abort":
                return evaluation.abort_run(run_id=run.id)
            case "assess":
                return given.assessing(self.s, run, least=0.9).but(idempotency_key=key)
            case "compare":
                return given.comparing(self.s, Variable.SUBJECT, run, run).but(idempotency_key=key)
            case "begin":
                return (lambda: self.calibrate(run)) if self.how else self.begin
        return lambda: given.finished(self.s, run)

    def begin(self) -> None:
        worked = self.s.step("evaluation")
        if not worked.steps and worked.next_due_seconds:  # A worker that was killed still holds the lease.
            self.s.advance(worked.next_due_seconds + 0.01)
            self.s.step("evaluation")

    def calibrate(self, run: EvalRun) -> None:
        """Workers that cannot be paused take no single steps. They stop once the judge has no answer to a case."""
        s = self.s
        with s.answer(chat().before.where(lambda each: CASES[0].input.encode() in each.request.body), 503):
            s.settle("evaluation", until=lambda: given.reread(s, run).state != "created")

    def observe(self) -> State:
        s, state = self.s, State()
        versions, runs = s.items(evaluation.datasets()), s.items(evaluation.runs())
        self.versions = {int(each.policies.labelling_policy_version): each for each in versions}
        self.runs = {each.config.seed: each for each in runs}
        s.expect("no key makes two records", len(versions) + len(runs), equals=len(self.versions) + len(self.runs))
        releases = s.items(evaluation.releases()) if runs else []
        for slot, version in self.versions.items():
            state = state.with_version(slot, Version(version.state, version.cases != CASES, version.number))
        slots = {version.id: slot for slot, version in self.versions.items()}
        for slot, run in self.runs.items():
            match = run.result.overall.quality.get(Metric.ANSWER_MATCH) if run.result else None
            verdicts = tuple(each.verdict for each in releases if each.runs[0].run_id == run.id)
            seen = Run(slots.get(run.dataset_version_id, -1), run.state, match.mean if match else None, verdicts)
            state = state.with_run(slot, seen)
        return replace(state, events=len(s.items(evaluation.timeline())))


MACHINE = machine("evaluation.model", Evaluations(), EvaluationDriver)
