"""A secret goes from the vault to the party that it is for, under a current lease, and nowhere else."""

import base64

from freezeproof.checks import HttpReply, Stage, call, check
from freezeproof_contracts.security import operations as security
from freezeproof_contracts.security.operations import NO_SUCH_CREDENTIAL, NOT_AUTHORIZED, SECRET_LEASE_ENDED
from freezeproof_contracts.security.records import Action, LeaseState, Outcome, Rule
from freezeproof_contracts.world import tools, vault
from freezeproof_faults.world.models import Models
from freezeproof_faults.world.tools import Tools
from freezeproof_faults.world.vault import Vault
from freezeproof_scenarios._named_fields import expect_fields
from freezeproof_scenarios.effects import given as given_effects
from freezeproof_scenarios.security import calls, given, peers
from freezeproof_scenarios.security.calls import expect_moment
from freezeproof_scenarios.security.marks import ENCODINGS, places_with
from freezeproof_scenarios.security.peers import PROVIDER_KEY, TOOL_KEY

_PLANTED = "planted-mark-5f0c9a7e31d2"
_RIGHTFUL = (Tools.name, Models.name)


def _places(s: Stage) -> dict[str, bytes]:
    """All that can be seen, but for what the vault says, and the header and answers of a secret's own party."""
    requests: dict[str, bytes] = {}
    replies = s.replies()
    for each in s.calls():
        rightful = each.party in _RIGHTFUL
        headers = {k: v for k, v in each.request.headers.items() if not (rightful and k == "authorization")}
        place = f"calls to {each.party}"
        requests[place] = requests.get(place, b"") + f"{each.request.target} {headers}".encode() + each.request.body
        if each.reply and not rightful and each.party != Vault.name:
            replies.append(each.reply.body)
    return {"replies": b"\n".join(replies), **requests, **s.visible_stores()}


def _search(s: Stage, secrets: list[str], places: dict[str, bytes], by: str | None = None) -> None:
    found = {place for secret in secrets for place in places_with(secret, places)}
    s.clause("appears-nowhere").expect("the secret appears nowhere, plain or encoded", found, equals=set(), by=by)
    stores = [name for name in places if " file " in name or name.endswith("PostgreSQL")]
    named = [name for name in places if " file " not in name] + ["files"] * any(" file " in name for name in stores)
    s.note(f"Searched for the secret, {ENCODINGS}, in: {', '.join(sorted(named))}.")
    planted = places_with(_PLANTED, places)
    s.require("a planted mark is found in a reply", "replies" in planted)
    s.require(
        "a planted mark is found in a store of the backend",
        any(n.startswith("backend") for n in {*planted} & {*stores}),
    )


def _plant(s: Stage) -> None:
    s.call(calls.authorize(s, resource=base64.b64encode(f"x{_PLANTED}".encode()).decode()))


@check("security.secrets-stay-out")
def a_lease_never_holds_its_secret(s: Stage) -> None:
    given.allow_all(s)
    keeper = s.world(Vault)
    secrets = [keeper.secret(TOOL_KEY)]
    _plant(s)

    first = s.call(calls.lease(s, use_now=False))
    s.call(calls.use(first))
    s.attempt(calls.use(first).but(consumer="other"))
    keeper.rotate(TOOL_KEY)
    secrets.append(keeper.secret(TOOL_KEY))
    s.attempt(calls.use(first))
    s.call(security.revoke_lease(lease_id=s.call(calls.lease(s)).id))
    careless = NO_SUCH_CREDENTIAL(f"could not open {secrets[-1]}")
    with s.answer(call(Vault).before, HttpReply.refusing(careless)):
        s.refused("a refusal by the vault gives no lease", calls.lease(s), NO_SUCH_CREDENTIAL)
    s.items(security.secret_leases())

    _search(s, secrets, _places(s))
    s.expect("security never reads a secret", s.calls(vault.read), equals=[])


@check("security.secrets-stay-out", telemetry=peers.TRACED)
def a_secret_in_use_reaches_only_its_party(s: Stage) -> None:
    given.allow_all(s)
    peers.tool(s, needs_audit=True)
    peers.model(s)
    _plant(s)
    s.world(Tools).tool(peers.TOOL).echoes_secret = True
    secrets = [s.world(Vault).secret(each) for each in (TOOL_KEY, PROVIDER_KEY)]
    actions = [peers.action(s), peers.action(s, 200)]

    given_effects.dispatch(s, actions[0])
    s.call(peers.completion(s, f"Summarize {_PLANTED}."))
    quoting = [HttpReply.json({"error": {"message": f"Incorrect key: {each}"}}, 401) for each in secrets]
    with s.answer(call(tools.call).before, quoting[0]), s.answer(call(Models, "chat").before, quoting[1]):
        s.attempt(given_effects.dispatching(actions[1]))
        s.attempt(peers.completion(s, "Summarize it again."))
    s.settle("effects", "model-gateway")
    for action in actions:
        given_effects.report(s, action)

    sent = [each.secret for each in s.world(Tools).received()[:1]]
    sent += [each.secret for each in s.world(Models).completions()[:1]]
    s.require("the tool and the provider were each sent their secret", sent == secrets)
    places = {"traces": peers.exported(s), **_places(s)}
    s.require("a planted mark is found in a prompt", "calls to models" in places_with(_PLANTED, places))
    _search(s, secrets, places, by=next((each for each in ("effects", "model-gateway") if s.claims(each)), "effects"))


@check("security.secret-rotation")
def a_lease_is_for_one_version_and_one_use(s: Stage) -> None:
    sealed = Rule(effect=Outcome.DENY, principal=s.principal, action=Action.LEASE_SECRET, resource="sealed-key")
    given.policy(s, sealed, Rule(effect=Outcome.DENY, purpose="marketing", data_class="secret"))
    keeper, start = s.world(Vault), s.now()
    old, other = s.call(calls.lease(s, lifetime_seconds=7200)), s.call(calls.lease(s, credential="other-key"))
    asked = {"credential": TOOL_KEY, "consumer": "effects", "operation_class": "call_tool", "principal": s.principal}
    expect_fields(s, "a lease says what it is for", old, **asked, epoch=1, state=LeaseState.ACTIVE)
    expect_fields(s, "and on which version", old, credential_version="v1", rotation_epoch=0)
    expect_moment(s, "and when it ends", old.expires_at, start, plus=7200)
    for name in ("consumer", "operation_class", "lease_id"):
        s.refused(f"it is refused for another {name}", calls.use(old).but(**{name: "other"}), NOT_AUTHORIZED)
    s.as_("intern").refused("and another principal", calls.use(old), NOT_AUTHORIZED)
    s.refused("the rules may deny a credential", calls.lease(s, credential="sealed-key"), NOT_AUTHORIZED)
    s.refused("or a purpose", calls.lease(s, purpose="marketing"), NOT_AUTHORIZED)
    s.call(calls.lease(s))
    s.expect("a second lease on its version leaves it alone", s.call(calls.use(old)).state, equals=LeaseState.ACTIVE)

    keeper.rotate(TOOL_KEY)

    s.clause("new-lease").refused("after rotation the old lease is refused", calls.use(old), SECRET_LEASE_ENDED)
    new = s.call(calls.lease(s))
    expect_fields(
        s.clause("new-lease"), "a new lease is on the new version", new, credential_version="v2", rotation_epoch=1
    )
    ended = s.call(security.secret_lease(lease_id=old.id))
    s.clause("new-lease").expect("and revokes the old", ended.state, equals=LeaseState.REVOKED)
    s.expect("but no other credential's", s.call(calls.use(other)).state, equals=LeaseState.ACTIVE)
    keeper.remove(TOOL_KEY)
    s.refused("a secret that is gone cannot be leased", calls.lease(s), NO_SUCH_CREDENTIAL)


@check("security.secret-rotation")
def no_lease_is_born_of_an_old_epoch(s: Stage) -> None:
    given.allow_all(s)

    with s.hold(call(vault.current).before) as held:
        leasing = s.start(calls.lease(s))
        held.reached()
        revoking = s.start(lambda: given.deny(s, Action.LEASE_SECRET))
        revoking.settle()
    revoking.result()
    leasing.result()

    live = [each for each in s.items(security.secret_leases()) if each.state is not LeaseState.REVOKED]
    s.clause("new-lease").expect("a lease that a revocation overtook is not in force", live, equals=[])


@check("security.secret-rotation", cases=("rotates", "expires"))
def a_retry_takes_a_new_lease(s: Stage, case: str) -> None:
    given.allow_all(s)
    peers.tool(s)
    keeper, action = s.world(Vault), peers.action(s)
    old_secret = keeper.secret(TOOL_KEY)
    with s.refuse(Tools):
        s.attempt(given_effects.dispatching(action))
    leases = s.items(security.secret_leases())
    s.require("the first attempt took a lease, and sent nothing", leases and not s.world(Tools).received())
    old = leases[-1]

    if case == "rotates":
        keeper.rotate(TOOL_KEY)
    else:
        s.advance((old.expires_at - s.now()).total_seconds() + 1)
    s.clause("new-lease").refused("the old lease is refused", calls.use(old), SECRET_LEASE_ENDED)
    fresh = s.call(calls.lease(s))
    s.clause("new-lease").expect(
        "a new one names the current version", fresh.credential_version, equals=keeper.version(TOOL_KEY)
    )
    report = given_effects.dispatch(s, action)

    used = report.attempts[-1].secret_lease_id
    s.clause("new-lease").expect("the retry takes a new lease", used not in (None, old.id), by="effects")
    sent = [each.secret for each in s.world(Tools).received()]
    if case == "rotates":
        s.clause("old-secret-unsent").expect("the old secret is never sent again", old_secret not in sent, by="effects")
    s.expect("the current secret is sent, once", sent == [keeper.secret(TOOL_KEY)], by="effects")


@check("security.secret-rotation")
def a_secret_rotates_between_two_calls_to_a_model(s: Stage) -> None:
    given.allow_all(s)
    peers.model(s)
    keeper, models = s.world(Vault), s.world(Models)
    old_secret, completing = keeper.secret(PROVIDER_KEY), peers.completion(s, "Summarize it.")

    with s.answer(call(Models, "chat").after, 503, times=1), s.hold(call(Models, "chat").before) as held:
        first = s.start(completing)
        held.reached()
        leases = len(s.items(security.secret_leases(credential=PROVIDER_KEY)))
        keeper.rotate(PROVIDER_KEY)
        held.release()
        first.result()
    s.settle("model-gateway")

    retries = [each.secret for each in models.completions()[1:]]
    s.require("the call was retried", retries)
    taken = len(s.items(security.secret_leases(credential=PROVIDER_KEY))) - leases
    s.clause("new-lease").expect("the retry takes a new lease", taken, at_least=1, by="model-gateway")
    s.clause("old-secret-unsent").expect(
        "the old secret is never sent again", old_secret not in retries, by="model-gateway"
    )


@check("security.secret-under-lease")
def a_secret_is_read_under_a_lease_that_holds(s: Stage) -> None:
    given.policy(s, Rule(effect=Outcome.ALLOW, action=Action.LEASE_SECRET, max_lifetime_seconds=s.lifetime))
    peers.model(s)
    keeper, s = s.world(Vault), s.clause("read-under-lease")

    for then in ("expires", "is revoked", "stands"):
        start, earlier = s.now(), len(keeper.reads)
        s.attempt(peers.completion(s, f"Summarize it, under a lease that {then}."))
        reads = keeper.reads[earlier:]
        s.expect("the secret is read for each call", len(reads), at_least=1, by="model-gateway")
        s.require("there is a lease to look at", reads)
        leases = [s.call(security.secret_lease(lease_id=each.lease_id)) for each in reads]
        for read, lease in zip(reads, leases, strict=True):
            mine = {"consumer": "model-gateway", "credential": PROVIDER_KEY, "credential_version": read.version}
            expect_fields(s, "under a lease for that consumer and version", lease, **mine)
            s.expect("and for that use", lease.operation_class, equals=Action.CALL_MODEL.value)
            s.expect("which had not ended", lease.expires_at, at_least=start)
            s.expect("and is in force", lease.state, one_of=[LeaseState.ISSUED, LeaseState.ACTIVE])
        if then == "expires":
            s.advance((max(each.expires_at for each in leases) - s.now()).total_seconds() + 1)
        elif then == "is revoked":
            for lease in leases:
                if lease.state is not LeaseState.EXPIRED:
                    s.call(security.revoke_lease(lease_id=lease.id))
