"""Set-up that the pipeline's checks share. `models`, `book(s).start()` and `work` write a book.

Every model call crosses several owners, so books are tiny, and bring with them whatever a check need not see made.
"""

import itertools
from dataclasses import dataclass, replace
from typing import Any

from freezeproof.checks import At, Stage
from freezeproof_contracts.operations import Call
from freezeproof_faults.world.models import Models
from freezeproof_packs.pipeline.contracts import operations as pipeline
from freezeproof_packs.pipeline.contracts import records
from freezeproof_packs.pipeline.contracts.operations import REVIEWER, WRITER, Piece
from freezeproof_packs.pipeline.contracts.records import (
    Artifact,
    ArtifactType,
    BookId,
    CommandState,
    Gate,
    GateState,
    PipelineRunId,
    Progress,
    RunCommand,
    Status,
    StepRun,
    Verdict,
)
from freezeproof_scenarios.model_gateway import given as gateway

PREMISE, CONTRACT, OUTLINE, TASK_SHEET, DRAFT, REVIEW, CHAPTER, *_ = ArtifactType
Slot = tuple[str, int]

MARK = "quillwort"
"""It is all through every text, so that even an excerpt shows it."""
BLOT = "blotted"
"""What is written from a text with this word fails review, until the writer is shown the findings."""
FLAW = "flawed"
"""What is written from a text with this word always fails review."""
_FINDINGS = "unconvincing"


def prose(words: str) -> str:
    return f"{MARK} {words} {MARK} 灯塔熄灭了。\r\n{MARK}"


def faulty(fault: str) -> str:
    """A text that fails review."""
    return prose(f"[{fault}]")


def models(s: Stage) -> None:
    """A provider for each role, named for it. No two of the writer's answers are the same."""
    numbers = itertools.count(1)

    def write(prompt: str) -> str:
        if FLAW in prompt or (BLOT in prompt and _FINDINGS not in prompt):
            return faulty(FLAW if FLAW in prompt else BLOT) + f" {next(numbers)}"
        return prose(f"answer {next(numbers)}")

    def review(prompt: str) -> str:
        passed = f"[{FLAW}]" not in prompt and f"[{BLOT}]" not in prompt
        return Verdict(passed=passed, findings=prose("sound" if passed else _FINDINGS)).model_dump_json()

    for role, answer in ((WRITER, write), (REVIEWER, review)):
        gateway.model(s, role, roles=[role])
        s.world(Models).script(role, text=answer)


def asking(role: str | None = None) -> At:
    """A call to a model as it arrives, before the provider has done anything."""
    return gateway.chat(role).before


def asked(s: Stage) -> list[str]:
    """The role of every call that has come to a model."""
    return gateway.called(s)


def work(s: Stage) -> None:
    """Until no run has an active command. Time passes only if one has to wait."""
    if s.work("pipeline") is not None:
        s.settle("pipeline", "model-gateway")


def stepwise(s: Stage) -> bool:
    """Whether a run can be seen between any two steps. Other workers do at once whatever needs no model."""
    return s.description("pipeline").workers_pausable


def require_stepwise(s: Stage) -> None:
    s.require("the pipeline's workers can be paused, and so take one step at a time", stepwise(s))


def outlast_lease(s: Stage) -> None:
    s.advance(s.limits.lease_seconds + 1)


def piece(type: ArtifactType, chapter: int = 0, text: str | None = None) -> Piece:
    return Piece(type=type, chapter=chapter, text=text or prose(f"my {type} {chapter}"))


def slot(artifact: Artifact) -> Slot:
    return artifact.type.value, artifact.chapter


@dataclass(frozen=True)
class Book:
    s: Stage
    id: BookId

    def artifacts(self) -> list[Artifact]:
        return self.s.items(pipeline.artifacts(book_id=self.id))

    def heads(self) -> dict[Slot, Artifact]:
        return {slot(each): each for each in self.s.items(pipeline.artifacts(book_id=self.id, head=True))}

    def stale(self) -> set[Slot]:
        return {place for place, head in self.heads().items() if head.stale}

    def text(self, artifact: Artifact) -> str:
        content = self.s.call(pipeline.content(artifact_id=artifact.id))
        whole = content.is_whole() and content.content_hash == artifact.content_hash
        self.s.expect("an artifact's text has the hash that it was saved with", whole)
        return content.text

    def editing(self, type: ArtifactType, chapter: int = 0, text: str | None = None) -> Call[Artifact]:
        head, key = self.heads().get((type, chapter)), self.s.key("edit")
        return pipeline.edit(
            idempotency_key=key,
            book_id=self.id,
            type=type,
            chapter=chapter,
            expected_version=head.version if head else 0,
            text=text or prose(key),
        )

    def edit(self, type: ArtifactType, chapter: int = 0, text: str | None = None) -> Artifact:
        return self.s.call(self.editing(type, chapter, text))

    def starting(self, **options: Any) -> Call[RunCommand]:
        return pipeline.start(
            idempotency_key=self.s.key(), book_id=self.id, budget_id=gateway.budget(self.s), **options
        )

    def start(self, **options: Any) -> "Run":
        return Run(self.s, self.s.call(self.starting(**options)).run_id)


def opening(s: Stage, *existing: Piece, chapters: int = 1) -> Call[records.Book]:
    return pipeline.open_book(
        idempotency_key=s.key(),
        title="The Lighthouse",
        premise=prose("a light goes out"),
        chapter_premises=[prose(f"night {number + 1}") for number in range(chapters)],
        existing=list(existing),
    )


def book(s: Stage, *existing: Piece, chapters: int = 1) -> Book:
    return Book(s, s.call(opening(s, *existing, chapters=chapters)).id)


@dataclass(frozen=True)
class Run:
    s: Stage
    id: PipelineRunId

    def command(self, kind: Any) -> Call[RunCommand]:
        return pipeline.steer(idempotency_key=self.s.key(), run_id=self.id, kind=kind)

    def approval(self, gate: Gate) -> Call[RunCommand]:
        return pipeline.approve(idempotency_key=self.s.key(), run_id=self.id, gate_id=gate.id)

    def send(self, kind: str) -> RunCommand:
        return self.s.call(self.command(kind))

    def go(self, kind: str = "continue") -> None:
        self.send(kind)
        work(self.s)

    def approve(self, gate: Gate) -> None:
        self.s.call(self.approval(gate))
        work(self.s)

    def progress(self) -> Progress:
        return self.s.call(pipeline.progress(run_id=self.id))

    def status(self) -> Status:
        return self.progress().status

    def commands(self) -> list[RunCommand]:
        return self.s.items(pipeline.commands(run_id=self.id))

    def active(self) -> list[RunCommand]:
        return [each for each in self.commands() if each.state in (CommandState.QUEUED, CommandState.RUNNING)]

    def steps(self) -> list[StepRun]:
        return self.s.items(pipeline.steps(run_id=self.id))

    def taken(self) -> list[tuple[str, int]]:
        """The kind and the chapter of every step that was begun."""
        return [(each.kind.value, each.chapter) for each in self.steps()]

    def gates(self) -> list[Gate]:
        return self.s.items(pipeline.gates(run_id=self.id))

    def open_gates(self) -> list[Gate]:
        return [each for each in self.gates() if each.state is GateState.OPEN]

    def gate_at(self, artifact: Artifact) -> Gate:
        gates = [each for each in self.open_gates() if each.artifact_id == artifact.id]
        self.s.require(f"a gate is open at the {artifact.type} of chapter {artifact.chapter}", gates)
        return gates[0]

    def under(self, clause: str) -> "Run":
        """The same run, whose calls and assertions give the verdict of a clause."""
        return replace(self, s=self.s.clause(clause))

    def stops_at(self, words: str, kind: str, artifact: Artifact) -> None:
        """Assert that the run is waiting, and at this gate alone."""
        gates = [each.model_dump(include={"kind", "artifact_id"}) for each in self.open_gates()]
        wanted = {"status": Status.WAITING, "open gates": [{"kind": kind, "artifact_id": artifact.id}]}
        self.s.expect(words, {"status": self.status(), "open gates": gates}, equals=wanted)

    def screens(self) -> dict[str, object]:
        """Every projection of the run."""
        return {
            "progress": self.progress(),
            "commands": self.commands(),
            "steps": self.steps(),
            "gates": self.gates(),
            "events": self.s.items(pipeline.events(run_id=self.id)),
        }
