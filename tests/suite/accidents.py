"""A stranger's mutants, most of which a check trips over for the wrong reason. `test_accidents.py` installs them."""

import logging
import threading
from contextlib import suppress

import sqlalchemy as sa

from freezeproof_contracts.problems import KEY_CONFLICT, UNAVAILABLE, Refusal
from freezeproof_mutants import Mutant, mutant
from freezeproof_reference.owners.domain import jobs, rules, service
from freezeproof_reference.owners.security import authorizations, egress

ROW, CLAUSE = "domain.wrong-citation", "a product that cites a wrong span is refused"
SUCCEEDS, ANSWERS = "a valid domain.admit succeeds", "domain.admit answers as the contract says"


def trusting(original, citation, excerpt):
    with suppress(Refusal):
        original(citation, excerpt)


def refusing(original, ctx, command):
    raise KEY_CONFLICT()


def raising(original, ctx, command):
    raise LookupError("meant")


def garbling(original, ctx, command):
    return original(ctx, command).model_copy(update={"tenant": "another"})


def named(name, function, row=ROW, **declared):
    function.__name__ = name
    return mutant(row, **declared)(function)


@mutant(ROW, replaces=rules.require_excerpt)
def one_argument_too_few(original, citation):
    original(citation)


@mutant(ROW, replaces=rules.require_excerpt)
def arguments_are_swapped(original, excerpt, citation):
    pass


@mutant(ROW, replaces=service.check_authorization, violates=ANSWERS, malformed="500")
def misspelt(original, ctx, command):
    return command.mater_id


@mutant(ROW, replaces=service.ADMISSIONS.replayed, violates=SUCCEEDS, refuses=UNAVAILABLE)
def bad_sql_is_hidden_by_a_refusal(original, db, command):
    db.session.execute(sa.text("SELECT 1 FROM nowhere"))


@mutant(ROW, replaces=service.admit)
def returns_nothing(original, ctx, command):
    original(ctx, command)


@mutant(ROW, replaces=authorizations.verify_authorization, violates=SUCCEEDS, refuses=UNAVAILABLE)
def breaks_a_peer(original, ctx, use):
    return 1 / 0


@mutant("domain.stale-while-consumer-offline", replaces=jobs.send_notice)
def breaks_a_job(original, ctx, claim):
    return 1 / 0


@mutant(ROW, replaces=rules.require_excerpt, violates=CLAUSE)
def breaks_a_thread(original, citation, excerpt):
    thread = threading.Thread(target=lambda: 1 / 0)
    thread.start()
    thread.join()
    trusting(original, citation, excerpt)


@mutant(ROW, replaces=rules.require_excerpt, violates=CLAUSE)
def only_logs_its_crash(original, citation, excerpt):
    logging.getLogger("worker").error("it failed", exc_info=ZeroDivisionError())
    trusting(original, citation, excerpt)


MUTANTS = [
    *(each for each in list(vars().values()) if isinstance(each, Mutant)),
    named("names_its_clause", trusting, replaces=rules.require_excerpt, violates=CLAUSE),
    named(
        "names_a_pattern", trusting, replaces=rules.require_excerpt, violates={ROW: "a product that cites * refused"}
    ),
    named("names_no_clause", trusting, replaces=rules.require_excerpt),
    named("names_another_clause", trusting, replaces=rules.require_excerpt, violates="a product"),
    named("names_another_row", trusting, replaces=rules.require_excerpt, violates={"domain.model": CLAUSE}),
    named("replaces_a_class", trusting, replaces=Refusal),
    named("never_runs", refusing, replaces=egress.decide_egress),
    named("refuses_undeclared", refusing, replaces=service.admit),
    named("refuses_otherwise", refusing, replaces=service.admit, violates=SUCCEEDS, refuses=UNAVAILABLE),
    named("refuses_as_declared", refusing, replaces=service.admit, violates=SUCCEEDS, refuses=KEY_CONFLICT),
    named("raises_otherwise", raising, replaces=service.admit, violates=ANSWERS, raises=ValueError),
    named("raises_as_declared", raising, replaces=service.admit, violates=ANSWERS, raises=LookupError),
    named("garbles_undeclared", garbling, replaces=service.admit, violates=ANSWERS),
    named("garbles_as_declared", garbling, replaces=service.admit, violates=ANSWERS, malformed="is another tenant"),
    named("garbles_otherwise", garbling, replaces=service.admit, violates=ANSWERS, malformed="Field required"),
]
