"""What an action's hash covers, and that nothing is lost from a value on its way to the hash or the tool."""

import json
from typing import Any

from freezeproof.checks import Stage, check
from freezeproof_contracts.effects import operations as effects
from freezeproof_contracts.effects.operations import BAD_PARAMETERS
from freezeproof_contracts.effects.records import ACTION_HASH
from freezeproof_contracts.operations import Call
from freezeproof_contracts.problems import INVALID_REQUEST, Problem
from freezeproof_contracts.values import MAX_INTEGER
from freezeproof_faults.messages import HttpReply, HttpRequest
from freezeproof_faults.world.tools import Tools
from freezeproof_faults.world.vault import Vault
from freezeproof_scenarios._named_fields import expect_fields
from freezeproof_scenarios.effects import expect, given
from freezeproof_scenarios.effects.given import OTHER_MEANINGS, PARAMETERS, SEND
from freezeproof_scenarios.security.given import allow_all

#: Each is something that a stock JSON encoder writes otherwise than RFC 8785 does.
_AWKWARD: dict[str, Any] = {
    "markup": "Smith & Jones <'legal'> a/b",
    "escapes": '"\\\b\t\n\x1f\x7f\u2028\u2029',
    "unnormalized": "e\u0301 \u00e9 \U0001f4cc",
    "numbers": [2.0, 0.1, 1e-7, 0.00001, 12345678.5, MAX_INTEGER, -MAX_INTEGER],
    "keys": {"\uff5e": 1, "\U0001f4cc": 2, "a": 3, "B": 4, "10": 5, "9": 6, "": 7},
    "empty": [{}, [], "", 0, False, None],
}
_NESTED: dict[str, Any] = {**PARAMETERS, "parties": [{"name": "Smith", "role": "tenant"}, "Jones"]}


@check("effects.hash-covers-meaning")
def the_hash_follows_meaning_and_nothing_else(s: Stage) -> None:
    allow_all(s)
    follows, ignores = s.clause("follows-meaning"), s.clause("ignores-incidentals")
    operations = [given.operation(credential="clerk"), given.operation(name="withdraw")]
    tool = s.call(effects.register_tool(tool="registry", version="1", operations=operations))

    def hash_of(caller: Stage, **changes: Any) -> str:
        return caller.call(given.proposal(s, tool, **changes)).action_hash

    first = follows.call(given.proposal(s, tool))
    asked = {**given.proposal(s, tool).payload(), "tool_version": "1"}
    follows.expect("the hash is the published one, of what was proposed", ACTION_HASH.matches(first.action_hash, asked))
    for name, changes in {**OTHER_MEANINGS, "operation": {"operation": "withdraw"}}.items():
        follows.expect(f"the hash changes with {name}", hash_of(follows, **changes), differs_from=first.action_hash)
    nested = hash_of(follows, parameters=_NESTED)
    swapped = hash_of(follows, parameters={**_NESTED, "parties": _NESTED["parties"][::-1]})
    follows.expect("the hash changes with the order of a list", swapped, differs_from=nested)

    reordered = dict(reversed({**_NESTED, "parties": [{"role": "tenant", "name": "Smith"}, "Jones"]}.items()))
    ignores.expect("it does not change with key order", hash_of(ignores, parameters=reordered), equals=nested)
    traced = ignores.as_(headers={"traceparent": f"00-{'ab' * 16}-{'cd' * 8}-01"})
    ignores.expect("nor with the trace id or the run", hash_of(traced, run_id="run-2"), equals=first.action_hash)
    s.world(Vault).rotate("clerk")
    ignores.expect("nor with a rotated secret", hash_of(ignores), equals=first.action_hash)
    s.world(Tools).tool("registry").echoes_secret = True
    given.dispatch(s, first)
    s.call(effects.register_tool(tool="registry", version="2", operations=operations))
    follows.expect("the hash changes with the tool version", hash_of(follows), differs_from=first.action_hash)

    found, secret = expect.executed_once(s, first), s.world(Vault).secret("clerk")
    ignores.expect("nor once it is sent with that secret", found.action.action_hash, equals=first.action_hash)
    s.expect("the call carries the rotated secret", [each.secret for each in s.world(Tools).received()] == [secret])
    holders = [name for name, part in found.model_dump(mode="json").items() if secret in json.dumps(part)]
    s.expect("no record holds the secret, even if the remote quotes it", holders, equals=[])


@check("effects.hash-covers-meaning")
def awkward_values_are_hashed_and_sent_as_they_are(s: Stage) -> None:
    allow_all(s)
    tool, follows = given.tool(s), s.clause("follows-meaning")
    prepare = given.proposal(s, tool, target="Smith & Jones", parameters=_AWKWARD)

    action = follows.call(prepare)

    expect_fields(follows, "what is hashed is what was proposed", action, target="Smith & Jones", parameters=_AWKWARD)
    given.dispatch(s, action)
    expect.executed_once(s, action, as_prepared=follows)

    number = MAX_INTEGER + 2  # A double rounds it to its neighbour, whose action would then have the same hash.
    reply = _post(s, given.proposal(s, tool), parameters={"account": number})
    if reply.status != 200:
        refusal = s.fits("a number past 2^53 is refused as the contract says", effects.prepare, reply)
        code = refusal.code if isinstance(refusal, Problem) else None
        s.expect("its fault is the request's", code, one_of=[INVALID_REQUEST.code, BAD_PARAMETERS.code])
        s.expect("it leaves no action", [each.id for each in s.items(effects.actions())], equals=[action.id])
        return
    stored, earlier = json.loads(reply.body), len(s.calls(SEND))
    _post(s, given.dispatching(action), action_id=stored.get("id"))
    for holder in (stored, *(json.loads(each.request.body) for each in s.calls(SEND)[earlier:])):
        follows.expect(
            "a number past 2^53 is refused, or is stored and sent unchanged",
            holder.get("parameters"),
            equals={"account": number},
        )


def _post(s: Stage, call: Call[Any], **changes: object) -> HttpReply:
    """For what the contract's own models would neither send nor read."""
    headers = {"content-type": "application/json", **s.authorization()}
    body = json.dumps({**call.payload(), **changes}).encode()
    return s.send("effects", HttpRequest("POST", call.operation.path, "", headers, body))
