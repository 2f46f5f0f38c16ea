"""`contracts check`, on a door that is broken in each way that it must find."""

import os
import sys
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path

import pytest

from commands import freezeproof
from freezeproof import UsageError
from freezeproof._contracts.checking import Examination
from freezeproof._contracts.exploring import examine_model
from freezeproof._contracts.lifecycle_flaws import examine_lifecycle
from freezeproof._contracts.step_flaws import Graph, Judge
from freezeproof._engine.catalogue import installed_packs
from freezeproof.checks import Intent, Model, Step, pairs_of
from freezeproof_contracts.documents import contract_document
from freezeproof_contracts.lifecycles import Lifecycle, on
from freezeproof_contracts.modules import Contract
from freezeproof_contracts.operations import Routes
from freezeproof_contracts.problems import IMMUTABLE, UNAVAILABLE, WRONG_STATE
from freezeproof_contracts.values import Request, Shape

State = StrEnum("State", ["OPEN", "SHUT", "LOCKED", "GONE"])
OPEN, SHUT, LOCKED, GONE = State


class Door(Shape):
    state: str


ROUTES = Routes("doors")
for name in ("shut", "open", "lock"):
    ROUTES.write(name, Request, Door, "Move it.", WRONG_STATE)
LOOK = ROUTES.read("look", Request, Door, "Read it.")
HINGED = (*on("shut", [OPEN], SHUT), *on("open", [SHUT], OPEN), *on("lock", [SHUT], LOCKED))
SOUND = (*HINGED, *on("rot", [LOCKED], GONE))
DOOR = Lifecycle("door", Door, "state", OPEN, SOUND, final=(GONE,), background=("rot",))
CONTRACT = Contract(
    routes=ROUTES, purpose="Doors.", records=(), lifecycles=(DOOR,), hashes=(), requirements=(), key_namespaces=()
)
TO_LOCKED = "open -shut-> shut -lock-> locked"


def flaws(examined, between="; "):
    return [(each.kind, None if each.path is None else between.join(each.path)) for each in examined.flaws]


@pytest.mark.parametrize(
    ("changes", "found"),
    [
        ({}, []),
        ({"transitions": (*SOUND, *on("look", [GONE], GONE))}, []),
        ({"transitions": HINGED, "background": (), "final": (LOCKED, GONE)}, [("unreachable state", None)]),
        ({"transitions": HINGED, "background": (), "final": (LOCKED, GONE), "also_initial": (GONE,)}, []),
        ({"final": ()}, [("dead end", f"{TO_LOCKED} -rot-> gone")]),
        (
            {"transitions": (*HINGED, *on("rot", [OPEN], GONE), *on("lock", [LOCKED], LOCKED))},
            [("dead end", TO_LOCKED)],
        ),
        (
            {"transitions": (*HINGED[::2], *on("open", [LOCKED], SHUT), *on("rot", [OPEN], GONE))},
            [("no way to end", "open -shut-> shut"), ("no way to end", TO_LOCKED)],
        ),
        (
            {"transitions": (*SOUND, *on("rot", [OPEN], GONE), *on("open", [GONE], OPEN))},
            [("final state left", "open -rot-> gone -open-> open")],
        ),
        (
            {"transitions": (*SOUND, *on("opne", [LOCKED, SHUT], OPEN))},
            [("unknown event", "open -shut-> shut -opne-> open")],
        ),
        ({"caused_by": {"lock": "bolt"}}, [("unknown event", TO_LOCKED)]),
        ({"caused_by": {"lock": "look"}}, [("read that writes", TO_LOCKED)]),
        ({"field": "colour"}, [("bad declaration", None)]),
        ({"final": (GONE, "burnt")}, [("bad declaration", None)]),
        ({"background": ("rot", "burn")}, [("bad declaration", None)]),
    ],
)
def test_a_flaw_of_a_lifecycle_is_found_by_its_shortest_path(changes, found):
    examined = examine_lifecycle(replace(DOOR, **changes), CONTRACT)
    assert (flaws(examined, " "), examined.gaps) == (found, [])


def test_a_lifecycle_that_declares_nothing_is_not_called_whole():
    examined = examine_lifecycle(Lifecycle("door", Door, "state", OPEN, SOUND), CONTRACT)
    assert examined.flaws == []
    assert "`final`" in examined.gaps[0] and "the events rot," in examined.gaps[1]


def test_the_declarations_change_no_digest():
    bare = replace(CONTRACT, lifecycles=(Lifecycle("door", Door, "state", OPEN, SOUND),))
    assert contract_document(bare) == contract_document(CONTRACT)


@dataclass(frozen=True)
class Hall:
    door: str = "open"
    uses: int = 0


LEADS = {("open", "shut"): "shut", ("shut", "open"): "open", ("shut", "lock"): "locked", ("locked", "rot"): "gone"}


class Bare(Model[Hall]):
    """As a model of the first release, with the steps that it is given in place of its own."""

    initial = Hall()
    pairs = pairs_of(DOOR)

    def __init__(self, odd=None, **members):
        self.odd = odd or {}
        vars(self).update(members)

    def moves(self, state):
        return [("shut",), ("open",), ("lock",), ("rot",)]

    def step(self, state, move):
        pair = (state.door, move[0])
        if pair in self.odd:
            return replace(self.odd[pair](state), covers=(pair,))
        if pair in LEADS:
            return Step(replace(state, door=LEADS[pair]), covers=(pair,))
        return Step(state, () if move == ("rot",) else (WRONG_STATE,), (pair,))


class Doors(Bare):
    def lifecycle_states(self, state):
        return {"door": (DOOR, state.door)}


def explored(model, most_states=100):
    return examine_model("doors", model, Judge([Graph(DOOR, CONTRACT)]), most_states)


def used(state):
    return replace(state, uses=state.uses + 1)


COUNTING = {("shut", "open"): lambda s: Step(replace(used(s), door="open"))}
COUNTED = {"only_counted": ("uses",)}
LOGGING = {("shut", "shut"): lambda s: Step(used(s), (WRONG_STATE,))}


def test_a_sound_model_is_explored_wholly_and_takes_every_transition():
    graph = Graph(DOOR, CONTRACT)
    examined = examine_model("doors", Doors(), Judge([graph]), 4)
    assert (examined.flaws, examined.gaps) == ([], [])
    assert examined.explored == "4 states, 16 steps, 16 kills and overlaps; follows door"
    assert graph.taken == {(*pair, target) for pair, target in LEADS.items()}


@pytest.mark.parametrize(
    ("model", "kind", "path"),
    [
        (Doors({("locked", "open"): lambda s: Step(Hall())}), "not refused", "shut(); lock(); open()"),
        (Doors({("shut", "shut"): Step}), "not refused", "shut(); shut()"),
        (Doors({("shut", "rot"): lambda s: Step(Hall("gone"))}), "not refused", "shut(); rot()"),
        (Doors({("shut", "open"): lambda s: Step(s, (WRONG_STATE,))}), "wrongly refused", "shut(); open()"),
        (Doors({("shut", "open"): lambda s: Step(Hall("locked"))}), "wrong target", "shut(); open()"),
        (Doors({("shut", "shut"): lambda s: Step(s, (IMMUTABLE,))}), "undeclared refusal", "shut(); shut()"),
        (Doors({("shut", "rot"): lambda s: Step(s, (WRONG_STATE,))}), "undeclared refusal", "shut(); rot()"),
        (
            Doors({("shut", "shut"): lambda s: Step(Hall("shut", 1), (WRONG_STATE,))}),
            "refusal changes state",
            "shut(); shut()",
        ),
        (Doors(LOGGING, **COUNTED), "refusal changes state", "shut(); shut()"),
        (Doors({("shut", "shut"): lambda s: Step(Hall(), (UNAVAILABLE,))}), "wrong target", "shut(); shut()"),
        (Doors(pairs=pairs_of(DOOR) | {("gone", "mend")}), "unreachable pair", None),
        (Doors({("locked", "open"): lambda s: 1 / 0}), "model raises", "shut(); lock(); open()"),
        (Doors(view=lambda s: {"open": 1, "shut": 2, "locked": 3}[s.door]), "model raises", "shut(); lock(); rot()"),
        (Doors(initial=[]), "model raises", ""),
        (
            Doors(intent_of=lambda s, m: Intent(at=["window"] if s.door == "shut" else None)),
            "model raises",
            "shut(); shut()",
        ),
        (Doors(lifecycle_states=lambda s: {"door": (replace(DOOR, name="gate"), s.door)}), "model raises", ""),
        (
            Doors(interrupted=lambda s, m: [Hall("locked")] * ((s.door, *m) == ("shut", "open"))),
            "wrong target",
            "shut(); open() killed",
        ),
        (
            Doors(overlapped=lambda s, *both: [Hall("gone")] * ((s.door, *both) == ("shut", ("lock",), ("open",)))),
            "wrong target",
            "shut(); lock() overlapping open()",
        ),
    ],
)
def test_a_flaw_of_a_model_is_found_by_its_shortest_path(model, kind, path):
    assert flaws(explored(model)) == [(kind, path)]


def test_a_move_that_is_repeated_after_a_kill_must_be_able_to_end():
    model = Doors(
        interrupted=lambda state, move: [Hall("gone")] * ((state.door, *move) == ("shut", "lock")),
        intent_of=lambda state, move: Intent(then=["rot"]),
        repeatable=lambda move: True,
    )
    assert flaws(explored(model)) == [("wrong target", "shut(); lock() killed and repeated")]


def test_a_state_that_the_lifecycle_lacks_is_found():
    model = Doors({("locked", "rot"): lambda s: Step(Hall("dust"))})
    assert ("unknown state", "shut(); lock(); rot()") in flaws(explored(model))


def test_a_read_may_not_change_a_model():
    model = Doors(intent_of=lambda state, move: Intent(operation=LOOK) if move == ("rot",) else Intent())
    assert ("read that writes", "shut(); lock(); rot()") in flaws(explored(model))


def test_a_refusal_for_another_cause_is_a_flaw_only_if_the_move_never_succeeds():
    class Guarded(Doors):
        pairs = frozenset()

        def step(self, state, move):
            return Step(state, (WRONG_STATE,)) if move == ("lock",) and not state.uses else super().step(state, move)

    assert flaws(explored(Guarded())) == [("wrongly refused", "shut(); lock()")]
    assert flaws(explored(Guarded({("shut", "open"): lambda s: Step(Hall("open", 1))}))) == []


def test_a_state_that_only_a_kill_leaves_is_explored_unless_the_move_is_repeated():
    members = {
        "interrupted": lambda state, move: [replace(state, uses=1)] * (move == ("lock",)),
        "odd": {("open", "open"): lambda s: Step(s, (IMMUTABLE if s.uses else WRONG_STATE,))},
    }
    assert flaws(explored(Doors(**members))) == [("undeclared refusal", "lock() killed; open()")]
    assert flaws(explored(Doors(**members, repeatable=lambda move: True))) == []


def test_an_endless_model_is_explored_up_to_a_stated_bound_and_its_pairs_are_not_judged():
    examined = explored(Doors(COUNTING), most_states=3)
    assert examined.flaws == []
    assert examined.gaps == [
        "paths of more than 2 moves, and all kills and overlaps: it stopped at the bound of 3 states, "
        "with 8 promised pairs not yet reached"
    ]


def test_a_model_that_only_kills_make_endless_is_not_called_whole():
    (gap,) = explored(Doors(interrupted=lambda state, move: [used(state)])).gaps
    assert "that have a kill or an overlap: it stopped at the bound of 100 states" in gap


@pytest.mark.parametrize(
    "model", [Doors(COUNTING, **COUNTED), Doors(LOGGING, **COUNTED, changed_by_refusals=("uses",))]
)
def test_a_counter_is_folded_away(model):
    examined = explored(model)
    assert (examined.flaws, examined.gaps) == ([], [])
    assert examined.explored.startswith("4 states") and "for any uses" in examined.explored


@pytest.mark.parametrize("reads", [lambda n: n > 1000, lambda n: n == 1000, bool, lambda n: n % 1000, str, range])
def test_a_counter_that_is_read_cannot_hide_what_happens_when_it_is_large(reads):
    model = Doors({("shut", "shut"): lambda s: Step(s, () if reads(s.uses) else (WRONG_STATE,))}, **COUNTED)
    assert flaws(explored(model)) == [("model raises", "shut(); shut()")]


def test_a_model_of_the_first_release_is_explored_but_not_called_whole():
    examined = explored(Bare({("locked", "open"): lambda s: Step(Hall(), (WRONG_STATE,))}))
    assert flaws(examined) == [("refusal changes state", "shut(); lock(); open()")]
    assert "no `lifecycle_states`" in examined.gaps[0]


def test_a_pack_whose_checks_cannot_be_imported_gets_a_message():
    with pytest.raises(UsageError, match="the checks of the pack audit could not be imported"):
        Examination(replace(installed_packs()["audit"], checks_package="no_such_package"))


@pytest.mark.slow
@pytest.mark.parametrize("pack", ["core", "audit", "pipeline", "research"])
def test_what_is_shipped_is_whole_and_has_no_flaw(pack):
    said = freezeproof("contracts", "check", "--pack", pack)
    assert "Flaws: 0. Explored only in part: 0." in said
    assert "Models: 0" not in said and "follows no lifecycle" not in said


@pytest.mark.slow
def test_executions_have_no_flaw_nor_chains_of_grants_as_far_as_the_bound():
    said = freezeproof("contracts", "check", "--pack", "delegation", "--verbose", status=3)
    assert "Flaws: 0. Explored only in part: 1." in said
    assert "it stopped at the bound of 5000 states\n" in said
    assert "follows execution" in said


@pytest.mark.slow
def test_a_strangers_broken_pack_exits_with_1_and_an_unknown_one_with_2(tmp_path):
    (tmp_path / "doors.py").write_text(
        "from test_check import *\n"
        "from freezeproof.checks import Pack, machine\n"
        "CHECK = machine('doors.model', Bare({('shut', 'lock'): lambda s: int('\\x1b[2J')}), None)\n"
        "PACK = Pack(name='doors', contracts=(CONTRACT,), checks_package='doors')\n"
    )
    (info := tmp_path / "doors-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: doors\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[freezeproof.packs]\ndoors = doors:PACK\n")
    env = {"PYTHONPATH": os.pathsep.join([str(tmp_path), str(Path(__file__).parent), *sys.path])}
    said = freezeproof("contracts", "check", "--pack", "doors", env=env, status=1)
    assert "model raises: ValueError" in said and "shortest path: shut(); lock()" in said
    assert "no pack named dors" in freezeproof("contracts", "check", "--pack", "dors", env=env, status=2)
