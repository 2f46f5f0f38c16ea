"""A list that is being paged gives each record once, although one writer commits after others that began later."""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from freezeproof._checks.stage import Stage
from freezeproof._checks.trial import Trial
from freezeproof._evidence.runs import Grade
from freezeproof._laws.fields import KEY, is_keyed, places, varied, with_key
from freezeproof._laws.law import Law
from freezeproof._laws.omissions import Omitted, off_its_path, trying
from freezeproof._laws.overlapping import Course, Step, follow, held_at
from freezeproof._laws.reading import is_list, item_type, reads_of
from freezeproof._search.situations import Situation, Situations, set_up
from freezeproof_contracts.operations import AnyOperation, Call
from freezeproof_contracts.problems import Problem
from freezeproof_contracts.values import Page

_CLAUSE = "late-record-is-listed"
_MOST_OVERTAKERS = 4
_LARGEST_PAGE = 500
ONE_WRITER = "the backend declares a single writer, which no other can overtake; freeze grade tries all the same"
_Supply = Callable[[], Call[Any]]
"""Gives one more call of a write, which should add a record."""


def _run(trial: Trial, situations: Situations) -> None:
    module = situations.module
    with trial.stage() as stage:
        description = stage.description(module)
        if description.single_writer and trial.grade is Grade.QUICK:
            stage.clause(_CLAUSE).not_applicable(ONE_WRITER)
            return
        lists = [each for each in trial.contracts[module].operations if is_list(each)]
        readable = [e for e in lists if e.id in description.operations and "id" in item_type(e).model_fields]
        of_tenant = [e for e in readable if not any(field.is_required() for field in e.request.model_fields.values())]
        overtaken: dict[AnyOperation, bool] = {}
        for operation, situation in situations.writes.items():
            with trying(trial, operation.id):
                s, write = set_up(stage, operation, situation, "to commit late into a list")
                s.call(write.call)
                own = _with_new_keys(s, write.call, readable) if is_keyed(write.call) else {}
                if left := [each for each in of_tenant if not own.get(each)]:
                    with suppress(Omitted):
                        anew = partial(_set_up_again, trial, stage.as_(tenant=s.tenant), situation)
                        own |= _commit_late(s, anew, [anew], left)
                overtaken |= {each: passed or overtaken.get(each, False) for each, passed in own.items()}
        if not overtaken:
            stage.clause(_CLAUSE).not_applicable("no write can be made to add to a list again and again")
        trial.tried |= {each.id: None for each in overtaken}
        why = "no write could be made to add to it again and again"
        trial.left_out |= {each.id: why for each in lists if each not in overtaken}
        if waited := [each.id for each, passed in overtaken.items() if not passed]:
            stage.note(f"No writer got ahead of a late commit into {', '.join(waited)}.")


def _with_new_keys(s: Stage, call: Call[Any], lists: Sequence[AnyOperation]) -> dict[AnyOperation, bool]:
    """If the same call has to wait for the late one, a call about something else in the list may not."""

    def again(call: Call[Any]) -> _Supply:
        return lambda: with_key(call, s.key())

    names = [each for each in places(call.request) if each.kind is str and len(each.path) == 1 and each.name != KEY]
    others = [call, *filter(None, (varied(call, each) for each in names if each.value))]
    return _commit_late(s, again(call), [again(each) for each in others[:_MOST_OVERTAKERS]], lists)


def _set_up_again(trial: Trial, s: Stage, situation: Situation) -> Call[Any]:
    with off_its_path(trial, "its situation cannot be set up twice"):
        return situation(s).call


def _commit_late(
    s: Stage, late: _Supply, others: Sequence[_Supply], lists: Sequence[AnyOperation]
) -> dict[AnyOperation, bool]:
    """For each list that it adds to, whether another writer could get ahead of it."""
    call = late()
    before = [read for each in lists for read in reads_of(s, each)]
    _, course = follow(s, call)
    growing = {
        read.call.operation: read.call for read in before if len(s.call(read.call).items) > len(read.reply.items)
    }
    listings, passed = list(growing.values()), False
    for step in course.steps if growing else ():
        if step.commits:
            passed |= any(_page_past(s, late, each, step, course, listings) for each in others)
        elif step in course.first_write and not step.inside:  # It may have taken its time or its number by now.
            _page_past(s, late, late, step, course, listings)
    return dict.fromkeys(growing, passed)


def _page_past(s: Stage, late: _Supply, other: _Supply, step: Step, course: Course, lists: list[Call[Any]]) -> bool:
    """While one call is held, two more are made, and each list is read up to its last record."""
    overtakers, call = [other(), other()], late()
    begun: list[tuple[Call[Any], list[str], Page[Any]]] = []

    def overtake() -> bool:
        outcomes = [s.attempt(each) for each in overtakers]
        for each in lists:
            there = _ids(s, each)
            begun.append((each, there, s.call(each.but(limit=min(max(len(there) - 1, 1), _LARGEST_PAGE)))))
        return not any(isinstance(each, Problem) for each in outcomes)

    overlap = held_at(s, call, step, course, overtake)
    committed = [_ids(s, each) for each in lists]
    s.attempt(late())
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
    return bool(overlap.overtaken and overlap.other)


def _ids(s: Stage, listing: Call[Any]) -> list[str]:
    return [each.id for each in s.items(listing)]


LATE_LISTS = Law(
    name="late_lists",
    clauses={_CLAUSE: "A list that is being paged gives each record once, also one whose writer commits late"},
    body=_run,
)
