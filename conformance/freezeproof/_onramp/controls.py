"""Whether the test controls answer, and only to the right token."""

from collections.abc import Iterator
from dataclasses import replace
from secrets import token_hex

from pydantic import ValidationError

from freezeproof._checks.replies import BadReply, read_reply
from freezeproof._engine.catalogue import installed_contracts, installed_packs
from freezeproof._engine.versions import judged_by, packs_at
from freezeproof._onramp.findings import Fatal, Finding, fault, note, ok
from freezeproof._onramp.stepping import CONTROLLER, SteppedProcess
from freezeproof._toml import suggestion
from freezeproof_contracts import control
from freezeproof_contracts.control import Description
from freezeproof_contracts.operations import Call
from freezeproof_contracts.problems import MEDIA_TYPE, ROLE_REQUIRED, UNAUTHENTICATED, Problem
from freezeproof_contracts.values import Shape
from freezeproof_contracts.wire import explain
from freezeproof_faults.messages import HttpReply, excerpt

_VERIFY = (
    "Verify each token as an HS256 JSON Web Token: the key is the text of `identity_key` in FREEZEPROOF_CONFIG, the "
    "audience is `freezeproof`, and `exp` is judged by real time."
)
_ROLE = "The routes under /control need `control` among the token's `roles`."


def description_of(process: SteppedProcess) -> Description:
    reply = process.send("describe", control.describe(), CONTROLLER.token(process.config.identity_key))
    if reply.status in (401, 403):
        raise Fatal("token", f"a good token was refused: {_shown(reply)}", f"{_VERIFY} {_ROLE}")
    if reply.status != 200:
        remedy = "Serve GET /control/describe whenever `testing` is true in FREEZEPROOF_CONFIG."
        raise Fatal("describe", f"it answered {_shown(reply)}", remedy)
    try:
        return Description.model_validate_json(reply.body)
    except ValidationError as error:
        remedy = "Answer with the `Description` of control.openapi.json, which `freezeproof contracts export` writes."
        raise Fatal("describe", f"the answer is no description: {explain(error)}", remedy) from None


def claimed_modules(process: SteppedProcess, described: Description) -> list[str]:
    """Those that a run would test."""
    if missing := [name for name in process.file.modules or () if name not in described.modules]:
        seen = f"the backend file claims {', '.join(missing)}, and it describes only {described.modules}"
        raise Fatal("describe", seen, "Make `modules` agree in the backend file and in the description.")
    claimed = [name for name in process.file.modules or described.modules if name in installed_contracts()]
    if not claimed:
        remedy = f"Describe some of {', '.join(installed_contracts())}, or install the pack that declares yours."
        raise Fatal("describe", f"no installed pack has any of its modules, {described.modules}", remedy)
    if mismatch := judged_by(list(installed_packs().values()), described, claimed, {})[1]:
        raise Fatal("describe", mismatch, "Use a release of Freezeproof with the same major version of the contracts.")
    return claimed


def examine_operations(described: Description, claimed: list[str]) -> Finding:
    packs = list(installed_packs().values())
    known = {each.id: name for name, contract in installed_contracts().items() for each in contract.operations}
    if unknown := [id for id in described.operations if id not in known]:
        level = fault if described.contract_version in packs[0].versions else note  # A later one may have added it.
        seen = f"no contract has the operation {unknown[0]}{suggestion(unknown[0], list(known))}"
        return level("describe", seen, "Name each as `<module>.<operation>`: the `operationId` in openapi.json.")
    judged = packs_at(installed_packs(), judged_by(packs, described, claimed, {})[0])
    wanted = {each.id for pack in judged for c in pack.contracts if c.name in claimed for each in c.operations}
    offered = len(wanted.intersection(described.operations))
    return ok(
        "describe", f"build {described.build} serves {offered} of {len(wanted)} operations of {', '.join(claimed)}"
    )


def examine_tokens(process: SteppedProcess) -> Iterator[Finding]:
    key = process.config.identity_key
    cases = {
        "no token": (None, UNAUTHENTICATED),
        "a token signed with another key": (CONTROLLER.token(token_hex(32)), UNAUTHENTICATED),
        "an expired token": (CONTROLLER.token(key, lifetime_seconds=-3600), UNAUTHENTICATED),
        "a token without the role": (replace(CONTROLLER, roles=frozenset()).token(key), ROLE_REQUIRED),
    }
    faults: dict[str, list[str]] = {}
    for words, (token, cause) in cases.items():
        reply = process.send("token", control.describe(), token)
        if reply.status == 200:
            faults.setdefault(_ROLE if cause is ROLE_REQUIRED else _VERIFY, []).append(f"it accepts {words}")
        elif not isinstance(refusal := _read(control.describe(), reply), Problem) or refusal.code != cause.code:
            remedy = f"Refuse with {cause.status}, and a document of type {MEDIA_TYPE} whose `code` is `{cause.code}`."
            faults[remedy] = [f"{words} gets {_shown(reply)}"]
    yield from (fault("token", "; ".join(seen), remedy) for remedy, seen in faults.items())
    if not faults:
        yield ok("token", "a missing, forged or expired one is refused, and so is one without the role")


def examine_controls(process: SteppedProcess, described: Description, claimed: list[str]) -> Iterator[Finding]:
    for module in claimed:
        if seen := _amiss(process, "work", control.work(module=module, tenant=CONTROLLER.tenant)):
            remedy = 'Serve POST /control/work for each module. With nothing to do, answer {"steps": 0, "more": false}.'
            yield fault("work", f"for {module} {seen}", remedy)
            break
    else:
        yield ok("work", "its workers are paused" if described.workers_pausable else "its workers run by themselves")
    if not described.clock:
        yield note(
            "clock", "it has none, so waits are real, and a requirement that needs more than 30 s to pass is BLOCKED"
        )
    elif seen := _amiss(process, "clock", control.clock(offset_seconds=0)):
        yield fault("clock", seen, 'Have POST /control/clock answer {"offset_seconds": N}, or describe `clock: false`.')
    else:
        yield ok("clock", "it can be set")


def _amiss(process: SteppedProcess, topic: str, call: Call[Shape]) -> str | None:
    reply = process.send(topic, call, CONTROLLER.token(process.config.identity_key))
    outcome = _read(call, reply)
    if isinstance(outcome, Problem | BadReply):
        return f"it answered {_shown(reply)}{f' ({outcome})' if reply.status == 200 else ''}"
    return None


def _read(call: Call[Shape], reply: HttpReply) -> Shape | BadReply:
    try:
        return read_reply(call.operation, reply, CONTROLLER.tenant)
    except BadReply as error:
        return error


def _shown(reply: HttpReply) -> str:
    return f"{reply.status} {excerpt(reply.body, 200)!r}"
