"""What the page shows of one module."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from freezeproof._evidence.report import LifecycleOutline, ModuleResult, Report, RequirementResult, Waiver
from freezeproof._evidence.runs import Swept, Verdict
from freezeproof._evidence.waivers import standing, waived
from freezeproof._report import questions
from freezeproof_contracts.requirements import SECTIONS, FaultKind


def counted(rows: Sequence[RequirementResult]) -> str:
    counts = Counter(row.verdict for row in rows)
    return ", ".join(f"{counts[each]} {each}" for each in Verdict if counts[each])


@dataclass(frozen=True)
class Section:
    name: str
    title: str
    rows: list[RequirementResult]
    is_partial: bool
    """Some of the module's rows were not selected, and they may belong here."""

    @property
    def passed(self) -> int:
        return sum(row.verdict is Verdict.PASS for row in self.rows)

    @property
    def look(self) -> str:
        worst = next(each for each in (Verdict.FAIL, Verdict.BLOCKED, Verdict.PASS) if each in self._verdicts)
        return "partial" if worst is Verdict.PASS and self.is_partial else worst.value

    @property
    def _verdicts(self) -> set[Verdict]:
        return {row.verdict for row in self.rows}


@dataclass(frozen=True)
class Move:
    source: str
    target: str
    events: list[str]
    seen: bool


@dataclass(frozen=True)
class Window:
    row: RequirementResult
    kills: list[str]
    """Where each fell."""


@dataclass(frozen=True)
class ModuleView:
    result: ModuleResult
    standing: str
    waivers: list[Waiver]
    rows: list[RequirementResult]
    sections: list[Section]
    questions: list[questions.Question]
    lifecycles: dict[str, list[Move]]
    windows: list[Window]
    swept: list[Swept]

    @property
    def moves(self) -> list[Move]:
        return [move for moves in self.lifecycles.values() for move in moves]


def view_of(module: ModuleResult, report: Report) -> ModuleView:
    rows, runs = [row for row in report.requirements if row.id in module.requirements], report.runs
    partial = bool(set(module.requirements) - {each.id for each in rows} - {each.id for each in report.not_tested})
    sections = [
        Section(f"B14.{n}", title, [r for r in rows if n in r.sections], partial) for n, title in SECTIONS.items()
    ]
    sections.append(Section("system", "Rules that span modules", [r for r in rows if r.involves], partial))
    seen = {transition for run in runs for transition in run.transitions}
    return ModuleView(
        result=module,
        standing=standing(module, report),
        waivers=waived(module, report, report.waivers)[0],
        rows=rows,
        sections=sections,
        questions=questions.asked_of(rows),
        lifecycles={each.name: _moves(each, f"{module.name}.{each.name}", seen) for each in module.lifecycles},
        windows=[Window(row, kills) for row in rows if (kills := kills_in(row)) or row.needs is FaultKind.KILL],
        swept=[each for run in runs for each in run.swept if each.operation.startswith(f"{module.name}.")],
    )


def kills_in(row: RequirementResult) -> list[str]:
    """One for each run and place. A run that kills twice at one place records it once."""
    runs = (run for check in row.checks for run in check.runs)
    return [
        f"{run.task.case}: {fault.where}" if run.task.case else fault.where
        for run in runs
        for fault in run.faults
        if fault.kind is FaultKind.KILL
    ]


def _moves(lifecycle: LifecycleOutline, name: str, seen: Collection[tuple[str, str, str]]) -> list[Move]:
    events: dict[tuple[str, str], list[str]] = {}
    for state in lifecycle.states:
        for source, event, target in lifecycle.transitions:
            if state == source != target:
                events.setdefault((source, target), []).append(event)
    return [Move(source, target, names, (name, source, target) in seen) for (source, target), names in events.items()]
