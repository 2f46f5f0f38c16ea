"""The requirements as pytest items. Each pytest-xdist worker has services of its own, so workers may be remote."""

from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import pytest

from freezeproof._engine.backend_file import Backend
from freezeproof._engine.bindings import empty_report
from freezeproof._engine.building import build
from freezeproof._engine.catalogue import Choice
from freezeproof._engine.earlier import SOURCES_CHANGED
from freezeproof._engine.execution import execute, probe
from freezeproof._engine.jobs import open_workspace
from freezeproof._engine.plan import Plan, Wish, make_plan
from freezeproof._engine.schedule import further_orders
from freezeproof._errors import UsageError
from freezeproof._evidence.judging import judge_row
from freezeproof._evidence.runs import Grade, RunHistory, Verdict
from freezeproof._evidence.sources import changed_files
from freezeproof._pytest_evidence import Parcel
from freezeproof._report.story import lines_of, story_of
from freezeproof._text import printable
from freezeproof_contracts.requirements import Requirement
from freezeproof_faults._workspace import Workspace


class Requirements(pytest.Collector):
    def collect(self) -> Iterator[pytest.Item]:
        resources = ExitStack()
        self.config.add_cleanup(resources.close)
        try:
            wish = self._wish()
            self.sources = build(wish.backend, wish.pack_names)
            workspace = resources.enter_context(open_workspace(wish.grade, postgres=wish.needs_postgres))
            plan = make_plan(wish, probe(workspace, wish.spec, wish.pack_names))
        except UsageError as error:
            raise self.CollectError(printable(str(error))) from None
        self.unsent = [empty_report(plan, workspace, self.sources)] if self.config.option.freezeproof_out else []
        for row in plan.rows:
            yield RequirementItem.from_parent(self, name=row.id, row=row, plan=plan, workspace=workspace)

    def parcel(self, wish: Wish, histories: list[RunHistory]) -> str:
        changed = changed_files(self.sources, wish.backend.source_files(wish.pack_names))
        spoilt = f"{SOURCES_CHANGED}: {changed}" if changed else None
        outline = self.unsent.pop() if self.unsent else None
        return Parcel(outline=outline, histories=histories, spoilt=spoilt).model_dump_json(by_alias=True)

    def _wish(self) -> Wish:
        option = self.config.option
        grade, path = Grade(option.freezeproof_grade), option.freezeproof_backend
        choice = Choice(
            tuple(option.freezeproof_pack), tuple(option.freezeproof_module), tuple(option.freezeproof_only)
        )
        backend = Backend.read(Path(path)) if path else Backend.reference(grade)
        return Wish(backend.asked_for(option.freezeproof_contract), choice, grade, option.freezeproof_seed)


class RequirementItem(pytest.Item):
    def __init__(self, *, row: Requirement, plan: Plan, workspace: Workspace, **options: Any) -> None:
        super().__init__(**options)
        self._row, self._plan, self._workspace = row, plan, workspace
        if known := plan.wish.backend.file.known.get(row.id):
            self.add_marker(pytest.mark.xfail(reason=known, strict=True))

    def reportinfo(self) -> tuple[Path, None, str]:
        return self.path, None, self.name

    def runtest(self) -> None:
        """BLOCKED fails the test, since a skip would look green."""
        results, histories = [], list[RunHistory]()
        for check, result in zip(self._plan.checks_of(self._row), self._plan.unrun(self._row), strict=True):
            orders, runs = self._plan.orders([check]), []
            for order in orders:
                histories.append(execute(self._workspace, order))
                runs.append(histories[-1].run)
                orders += further_orders(order, runs[-1], check)
            results.append(result.model_copy(update={"runs": runs}))
        if isinstance(self.parent, Requirements) and self.config.option.freezeproof_out:
            self.freezeproof_parcel = self.parent.parcel(self._plan.wish, histories)
        judgement = judge_row(self._row, results, self._plan.halted or "a check did not run")
        if judgement.verdict is not Verdict.PASS:
            failed = next((each for each in histories if each.run.violation), None)
            story = [f"{label:<9} {line}" for label, line in lines_of(story_of(failed, self._row))] if failed else []
            clauses = [f"{each.verdict} {each.id}: {each.text}" for each in judgement.clauses]
            message = "\n".join([f"{judgement.verdict}: {judgement.reason}", *clauses, *judgement.notes, *story])
            pytest.fail(printable(message), pytrace=False)
