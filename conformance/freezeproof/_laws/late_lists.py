"""A list that is being paged gives each record once, although one writer commits after others that began later."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from freezeproof._checks.stage import Stage
from freezeproof._checks.trial import Trial
from freezeproof._evidence.runs import Grade
from freezeproof._laws.fields import KEY, places, varied, with_key
from freezeproof._laws.law import Law
from freezeproof._laws.omissions import Omissions, Omitted
from freezeproof._laws.overlapping import Course, Step, follow, held_at
from freezeproof._laws.reading import is_list, item_type, reads_of
from freezeproof._search.situations import Situations, set_up
from freezeproof_contracts.operations import AnyOperation, Call
from freezeproof_contracts.problems import Problem
from freezeproof_contracts.values import Page

_CLAUSE = "late-record-is-listed"
_MOST_OVERTAKERS = 4
_LARGEST_PAGE = 500
ONE_WRITER = "the backend declares a single writer, which no other can overtake; freeze grade tries all the same"


def _run(trial: Trial, situations: Situations) -> None:
    module = situations.module
    with trial.stage() as stage:
        description, omissions = stage.description(module), Omissions(trial)
        if description.single_writer and trial.grade is Grade.QUICK:
            stage.clause(_CLAUSE).not_applicable(ONE_WRITER)
            return
        lists = [each for each in trial.contracts[module].operations if is_list(each)]
        readable = [e for e in lists if e.id in description.operations and "id" in item_type(e).model_fields]
        overtaken: dict[AnyOperation, bool] = {}
        for operation, situation in situations.writes.items():
            if KEY in operation.request.model_fields:
                with omissions.trying(operation.name):
                    s, write = set_up(stage, operation, situation, "to commit late into a list")
                    for listing, passed in _commit_late(s, write.call, readable).items():
                        overtaken[listing] = passed or overtaken.get(listing, False)
        if not overtaken:
            stage.clause(_CLAUSE).not_applicable("no write adds to a list each time that it gets a new key")
        for each in lists:
            if each not in overtaken:
                omissions.add("Lists not tried, since no write adds to them with each new key", each.name)
            elif not overtaken[each]:
                omissions.add("Lists whose later writers or readers waited for the late one", each.name)
        stage.note(f"Late writers of {module}: tried on {len(overtaken)} of its {len(lists)} lists.{omissions}")


def _commit_late(s: Stage, call: Call[Any], lists: Sequence[AnyOperation]) -> dict[AnyOperation, bool]:
    """For each list that it adds to, whether another writer could get ahead of it."""
    s.call(call)
    before = [read for each in lists for read in reads_of(s, each)]
    again, course = follow(s, with_key(call, s.key()))
    if isinstance(again, Problem):
        raise Omitted("Writes not tried, since they are refused a second time")
    growing = {read.call.operation: read.call for read in before if len(s.items(read.call)) > len(read.reply.items)}
    names = [each for each in places(call.request) if each.kind is str and len(each.path) == 1 and each.name != KEY]
    overtakers = [call, *filter(None, (varied(call, each) for each in names if each.value))][:_MOST_OVERTAKERS]
    listings, passed = list(growing.values()), False
    for step in course.steps if growing else ():
        if step.commits:  # If the same call has to wait, one about something else in the list may not.
            passed |= any(_page_past(s, call, each, step, course, listings) for each in overtakers)
        elif step in course.first_write and not step.inside:  # It may have taken its time or its number by now.
            _page_past(s, call, call, step, course, listings)
    return dict.fromkeys(growing, passed)


def _page_past(s: Stage, call: Call[Any], other: Call[Any], step: Step, course: Course, lists: list[Call[Any]]) -> bool:
    """While the call is held, two more are made, and each list is read up to its last record."""
    begun: list[tuple[Call[Any], list[str], Page[Any]]] = []

    def overtake() -> None:
        for _ in range(2):
            s.attempt(with_key(other, s.key()))
        for each in lists:
            there = _ids(s, each)
            begun.append((each, there, s.call(each.but(limit=min(max(len(there) - 1, 1), _LARGEST_PAGE)))))

    overlap = held_at(s, with_key(call, s.key()), step, course, overtake)
    committed = [_ids(s, each) for each in lists]
    s.attempt(with_key(call, s.key()))
    for (listing, there, page), with_late in zip(begun, committed, strict=True):
        rest = s.items(listing.but(cursor=page.next_cursor, limit=1)) if page.next_cursor else []
        given = Counter(each.id for each in [*page.items, *rest])
        moves_on = not given.keys() <= {*there, *with_late}  # Otherwise its pages may all be of one snapshot.
        due = set(with_late if moves_on else there).intersection(_ids(s, listing))
        s.clause(_CLAUSE).expect(
            f"{listing.operation.id} gives each record once, although {call.operation.id} commits late",
            {"skipped": sorted(due - given.keys()), "repeated": [id for id, times in given.items() if times > 1]},
            equals={"skipped": [], "repeated": []},
            by=call.operation.party,
        )
    return overlap.overtaken


def _ids(s: Stage, listing: Call[Any]) -> list[str]:
    return [each.id for each in s.items(listing)]


LATE_LISTS = Law(
    name="late_lists",
    clauses={_CLAUSE: "A list that is being paged gives each record once, also one whose writer commits late"},
    body=_run,
)
