"""The guards that every owner shares, with no store and no server."""

from types import SimpleNamespace

import pytest

from freezeproof_contracts.domain import operations as domain
from freezeproof_contracts.hashing import Algorithm, HashSpec
from freezeproof_contracts.knowledge.lifecycles import GENERATION
from freezeproof_contracts.problems import KEY_CONFLICT, WRONG_STATE, Refusal
from freezeproof_mutants._replacing import replace
from freezeproof_reference.kit import Handlers, Key, Row, require_same_input, require_transition, same_fields, same_hash

SPEC = HashSpec("test.title", ("title",), {})
LEASE, SALE = (domain.OpenMatter(idempotency_key="key", title=title) for title in ("Lease", "Sale"))


class Holding:
    """A unit with one row."""

    def __init__(self, **columns):
        self.row = SimpleNamespace(**columns)

    def find(self, table, **equal):
        return self.row if equal.items() <= vars(self.row).items() else None


def refused(cause):
    return pytest.raises(Refusal, check=lambda refusal: refusal.is_(cause))


@pytest.mark.parametrize("algorithm", Algorithm)
@pytest.mark.parametrize("same", [same_fields, same_hash(SPEC)], ids=["fields", "hash"])
def test_a_key_replays_the_same_input_and_refuses_other_input(same, algorithm):
    db, key = Holding(**dict(LEASE), input_hash=SPEC.of(LEASE, algorithm)), Key(Row, same)

    assert key.replayed(db, LEASE) is db.row
    assert key.replayed(db, SALE.model_copy(update={"idempotency_key": "new"})) is None
    with refused(KEY_CONFLICT):
        key.replayed(db, SALE)


def test_a_key_is_new_in_another_scope():
    db = Holding(title="Lease", principal="one", sent_as="key")
    key = Key(Row, lambda row, command: True, per=("title", "principal"), column="sent_as")

    assert key.replayed(db, LEASE, principal="one") is db.row
    assert key.replayed(db, LEASE, principal="other") is None
    assert key.replayed(db, SALE, principal="one") is None


def test_a_known_column_outside_the_scope_must_be_as_stored():
    db, key = Holding(**dict(LEASE), decided_by="one"), Key(Row, same_fields)

    assert key.replayed(db, LEASE, decided_by="one") is db.row
    with refused(KEY_CONFLICT):
        key.replayed(db, LEASE, decided_by="other")


def test_an_owner_may_compare_a_hash_by_itself():
    require_same_input(SPEC, SPEC.of(LEASE), LEASE)
    with refused(KEY_CONFLICT):
        require_same_input(SPEC, SPEC.of(LEASE), SALE)


def test_a_mutant_replaces_one_key_and_no_other():
    db, broken, sound = Holding(**dict(LEASE)), Key(Row, same_fields), Key(Row, same_fields)

    replace(broken.replayed, lambda original, db, command: ("broken", original(db, command)))

    assert (broken.replayed(db, LEASE), sound.replayed(db, LEASE)) == (("broken", db.row), db.row)


def test_a_transition_is_allowed_only_if_the_lifecycle_lists_it():
    require_transition(GENERATION, "staged", "activate")
    for state, event in [("cancelled", "activate"), ("staged", "polish")]:
        with refused(WRONG_STATE) as caught:
            require_transition(GENERATION, state, event)
        assert f"is {state}, which does not allow {event}" in caught.value.problem.detail


def test_a_read_whose_id_is_unclear_is_refused_when_it_is_declared():
    with pytest.raises(TypeError, match="one required field"):
        Handlers().read(domain.open_matter, Row)


def test_a_class_method_can_be_replaced():
    class Maker:
        @classmethod
        def make(cls, what):
            return cls, what

    replace(Maker.make, lambda original, what: ("broken", original(what)))

    assert Maker.make(1) == Maker().make(1) == ("broken", (Maker, 1))
