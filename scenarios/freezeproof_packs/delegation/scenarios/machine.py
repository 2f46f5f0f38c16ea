"""Chains of grants against a pure model. Rights are sets of letters; each grant may be asked of any recent one."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import product

from freezeproof.checks import Driver, Intent, Model, Move, Stage, Step, machine
from freezeproof_contracts.operations import Call
from freezeproof_packs.delegation.contracts.operations import OUTSIDE_GRANT, OWNER_ONLY, grant
from freezeproof_packs.delegation.contracts.records import Action, Grant, Refusal
from freezeproof_packs.delegation.scenarios import given, reads

_ACTIONS = {"r": Action.READ, "p": Action.PUSH, "w": Action.WRITE, "a": Action.ADMINISTER}
_ASKED = ("prw", "rw", "pr", "r", "ar")
_ON = ("xy", "x", "y")
_NO_PARENT = -1
_RECENT = 2


@dataclass(frozen=True)
class Link:
    parent: int
    actions: frozenset[str]
    resources: frozenset[str]


@dataclass(frozen=True)
class Chains:
    grants: tuple[Link, ...] = ()
    refusals: int = 0


class GrantModel(Model[Chains]):
    initial = Chains()
    only_counted = changed_by_refusals = ("refusals",)
    pairs = frozenset(
        {
            *product(["owner", "root", "child"], ["narrow", "take_owner_rights"]),
            *product(["root", "child"], ["copy", "add_action", "add_resource"]),
            *product(["child"], ["regain_action", "regain_resource"]),
        }
    )

    def moves(self, state: Chains) -> Sequence[Move]:
        parents = [*reversed(range(len(state.grants))[-_RECENT:]), _NO_PARENT]
        return list(product(["grant"], parents, _ASKED, _ON))

    def step(self, state: Chains, move: Move) -> Step[Chains]:
        asked = Link(move[1], frozenset(move[2]), frozenset(move[3]))
        parent = None if asked.parent == _NO_PARENT else state.grants[asked.parent]
        above = None if parent is None or parent.parent == _NO_PARENT else state.grants[parent.parent]
        level = "child" if above else "root" if parent else "owner"
        actions = asked.actions - parent.actions if parent else frozenset()
        resources = asked.resources - parent.resources if parent else frozenset()
        refused = replace(state, refusals=state.refusals + 1)
        if "a" in asked.actions:
            causes = (OWNER_ONLY, OUTSIDE_GRANT) if parent else (OWNER_ONLY,)
            return Step(refused, refused=causes, covers=((level, "take_owner_rights"),))
        if actions and resources:  # Either fault alone would explain the refusal, so it covers neither.
            return Step(refused, refused=(OUTSIDE_GRANT,))
        if actions or resources:
            regained = above and actions <= above.actions and resources <= above.resources
            event = f"{'regain' if regained else 'add'}_{'action' if actions else 'resource'}"
            return Step(refused, refused=(OUTSIDE_GRANT,), covers=((level, event),))
        event = "copy" if parent == replace(asked, parent=parent.parent if parent else 0) else "narrow"
        return Step(replace(state, grants=(*state.grants, asked)), covers=((level, event),))

    def repeatable(self, move: Move) -> bool:
        return True

    def overlapped(self, state: Chains, first: Move, second: Move) -> Collection[Chains]:
        return [
            self.step(self.step(state, one).state, other).state for one, other in ((first, second), (second, first))
        ]

    def intent_of(self, state: Chains, move: Move) -> Intent:
        return Intent(operation=grant)


class GrantDriver(Driver):
    def __init__(self, s: Stage) -> None:
        super().__init__(s)
        self.projects = {letter: given.project(s, letter) for letter in "xy"}
        self.members = [given.member(s, name) for name in ("first", "second")]
        self.grants: list[Grant] = []

    def prepare(self, move: Move) -> Call[Grant]:
        _, parent, actions, resources = move
        return given.granting(
            self.s,
            self.members[len(self.grants) % len(self.members)],
            [_ACTIONS[letter] for letter in actions],
            *(self.projects[letter] for letter in resources),
            parent=None if parent == _NO_PARENT else self.grants[parent],
        )

    def observe(self) -> Chains:
        self.grants = reads.every(self.s, Grant)
        places: dict[str | None, int] = {each.id: place for place, each in enumerate(self.grants)}
        places[None] = _NO_PARENT
        letters: dict[str, str] = {action: letter for letter, action in _ACTIONS.items()}
        letters |= {project.repository_id: letter for letter, project in self.projects.items()}

        def spelled(names: Sequence[str]) -> frozenset[str]:
            return frozenset(letters.get(name, name) for name in names)

        links = [Link(places[each.parent_id], spelled(each.actions), spelled(each.resources)) for each in self.grants]
        refused_keys = {
            each.idempotency_key for each in reads.every(self.s, Refusal)
        }  # A repeat may be recorded again.
        return Chains(tuple(links), len(refused_keys))


grants_agree_with_their_model = machine("delegation.grants-only-narrow", GrantModel(), GrantDriver)
