"""What must be allowed and leased before a provider hears anything."""

from freezeproof.checks import Stage, call, check
from freezeproof_contracts.ids import MatterId
from freezeproof_contracts.model_gateway import operations as gateway
from freezeproof_contracts.model_gateway.records import Exclusion, Failure
from freezeproof_contracts.problems import Problem
from freezeproof_contracts.security.records import Action, Classification, Outcome, Rule
from freezeproof_contracts.versions import V2
from freezeproof_contracts.world import vault
from freezeproof_faults.world.models import Models
from freezeproof_faults.world.vault import Vault
from freezeproof_scenarios._labels import label
from freezeproof_scenarios._moved import moved
from freezeproof_scenarios.model_gateway import given
from freezeproof_scenarios.model_gateway.given import chat
from freezeproof_scenarios.model_gateway.outcomes import choices, exclusions, expect_retry_stopped_by
from freezeproof_scenarios.security import given as security


@check("model-gateway.egress-denied")
def a_denied_provider_receives_nothing(s: Stage) -> None:
    nothing = s.clause("receives-nothing")
    given.model(s, "alpha")
    security.policy(s, Rule(effect=Outcome.DENY, action=Action.CALL_MODEL, provider="alpha", data_class="privileged"))

    request = given.settled(s, s.call(given.completion(s, data_class="privileged")))

    nothing.expect("it receives nothing", given.called(s), equals=[])
    s.expect("the failure names the cause", request.failure, equals="egress_denied")
    s.expect("nothing is charged", given.balance(s, request.budget_id), equals={"reserved": 0, "spent": 0})
    s.expect("other data may go there", s.call(given.completion(s)).state, equals="succeeded")
    given.model(s, "beta")
    diverted = s.call(given.completion(s, data_class="privileged"))
    nothing.expect("and this data only to a provider that is allowed", given.called(s), equals=["alpha", "beta"])
    s.expect("whose decision says why", exclusions(diverted, "alpha"), equals={Exclusion.EGRESS_DENIED})
    s.expect("and is the first attempt's", [each.reason for each in choices(diverted)], equals=["preferred"])


@check("model-gateway.egress-denied")
def a_fallback_in_a_denied_region_receives_nothing(s: Stage) -> None:
    given.model(s, "alpha", region="eu")
    given.model(s, "beta", region="offshore")
    security.policy(s, Rule(effect=Outcome.DENY, action=Action.CALL_MODEL, region="offshore"))

    with s.answer(chat("alpha"), 503):
        request = given.settled(s, s.call(given.completion(s)))

        s.clause("receives-nothing").expect("the fallback receives nothing", set(given.called(s)), equals={"alpha"})
        s.expect("the request fails instead", request.state, equals="failed")
        s.expect("and says why", exclusions(request, "beta"), equals={Exclusion.EGRESS_DENIED})
        security.allow_all(s)
        result = s.call(given.completion(s)).result
    s.expect("once allowed, it serves", result and result.provider, equals="beta")


@check("model-gateway.egress-denied", since=V2)
def egress_is_decided_for_the_matter_and_the_sources(s: Stage) -> None:
    given.model(s)
    given.embedder(s, "beta", dimensions=4)
    closed, letter, lease = MatterId(label(s, "closed matter")), label(s, "letter"), label(s, "lease")
    security.policy(
        s,
        Rule(effect=Outcome.DENY, action=Action.CALL_MODEL, data_class="privileged"),
        Rule(effect=Outcome.DENY, action=Action.CALL_MODEL, matter_id=closed),
        classifications=[Classification(resource=letter, data_class="privileged")],
    )
    denied: dict[str, dict[str, object]] = {
        "a closed matter": {"matter_id": closed},
        "a classified source": {"sources": [lease, letter]},
    }

    for ask in (given.completion, given.embedding):
        before = given.sent(s)
        for origin, fields in denied.items():
            request = given.settled(s, s.call(ask(s).but(**fields)))
            s.clause("receives-nothing").expect(f"no provider gets text from {origin}", given.sent(s), equals=before)
            s.expect("the failure names the cause", request.failure, equals="egress_denied")
        other = s.call(ask(s).but(matter_id=label(s, "open matter"), sources=[lease]))
        s.expect("text from elsewhere is sent", other.state, equals="succeeded")


@check("model-gateway.epoch-change-before-retry", cases=["retry", "repeat", "fallback"])
def a_revocation_between_attempts_stops_the_next(s: Stage, following: str) -> None:
    for provider in ("alpha", "beta") if following == "fallback" else ("alpha",):
        given.model(s, provider)
    s.world(Models).script(status=503, times=1)
    author = s.as_("author")
    complete = given.completion(author)

    with s.hold(chat().after) as held:
        started = author.start(complete)
        held.reached()
        security.policy(s, Rule(effect=Outcome.DENY, action=Action.CALL_MODEL, principal=author.principal))
    request = s.succeeded(complete, started.result())
    if following == "repeat":  # By one who may call models. The attempt is still the author's.
        s.advance(s.limits.retry_seconds + 0.01)
        s.attempt(complete)
    request = given.settled(s, request)

    s.clause("no-further-call").expect("no further call goes out", given.called(s), equals=["alpha"])
    expect_retry_stopped_by(s, request, Failure.EGRESS_DENIED, Exclusion.EGRESS_DENIED)
    s.expect("the first is still paid for", given.balance(s, request.budget_id)["spent"], equals=given.billed(s))
    security.allow_all(s)
    s.expect("with access back, a call succeeds", author.call(given.completion(author)).state, equals="succeeded")


@check("model-gateway.epoch-change-before-retry")
def a_new_epoch_that_still_allows_is_asked_afresh(s: Stage) -> None:
    given.model(s)
    first = security.new_epoch(s).epoch
    with s.answer(chat(), 503):
        waiting = s.call(given.completion(s))
    second = security.new_epoch(s).epoch

    request = given.settled(s, waiting)

    s.expect("the retry goes out", request.state, equals="succeeded")
    s.expect("under the new epoch", [each.security_epoch for each in choices(request)], equals=[first, second])
    s.expect("with a lease of its own", len({each.secret_lease_id for each in choices(request)}), equals=2)


@check("model-gateway.credential-unavailable", cases=["removed", "denied"])
def no_lease_means_no_call(s: Stage, how: str) -> None:
    silent, own = s.clause("no-call"), s.clause("no-secret-borrowed")
    given.model(s, "alpha")
    given.model(s, "alpha", model="judge", roles=["judge"], credential="judge-key")
    s.call(given.completion(s))  # So that both secrets have been in its hands before.
    secrets, provider = s.world(Vault), s.world(Models)
    if how == "removed":
        secrets.remove("alpha-key")
    else:
        security.deny(s, Action.LEASE_SECRET, "alpha-key")
    reads = len(secrets.reads)

    request = given.settled(s, s.call(given.completion(s)))

    silent.expect("there is no call", given.called(s)[1:], equals=[])
    own.expect("no secret is borrowed", [each.credential for each in secrets.reads[reads:]], equals=[])
    borrowed = [each.attempt_id for each in provider.completions() if each.secret != secrets.secret("alpha-key")]
    own.expect("or sent from memory", borrowed, equals=[])
    s.expect("the failure names the cause", request.failure, equals="credential_unavailable")
    s.expect("nothing is charged", given.balance(s, request.budget_id), equals={"reserved": 0, "spent": 0})
    given.model(s, "beta")
    diverted = s.call(given.completion(s))
    silent.expect("it is passed over for a model that has a lease", given.called(s)[1:], equals=["beta"])
    own.expect("which gets its own secret", provider.completions()[-1].secret == secrets.secret("beta-key"))
    s.expect("the decision says why", exclusions(diverted, "alpha"), equals={Exclusion.CREDENTIAL_UNAVAILABLE})
    secrets.restore("alpha-key")
    secrets.rotate("alpha-key")
    security.allow_all(s)
    result = s.call(given.completion(s)).result
    s.expect("with a lease, a call succeeds", result and result.provider, equals="alpha")
    s.expect("with the current secret", provider.completions()[-1].secret == secrets.secret("alpha-key"))


@check("model-gateway.credential-unavailable")
def a_vault_that_is_down_means_no_call(s: Stage) -> None:
    given.model(s)
    complete, unmeasured = given.completion(s), s.call(given.registration(s, "beta"))

    with s.answer(call(vault.read), 503):
        outcome = s.attempt(complete)
        s.clause("no-call").expect("there is no call", given.called(s), equals=[])
        s.attempt(gateway.qualify(qualification_id=unmeasured.id))

    cause = outcome.code if isinstance(outcome, Problem) else outcome.failure or outcome.state
    s.expect("the caller is told", cause, one_of=["unavailable", "credential_unavailable", "pending"])
    states = [each.state for each in s.items(gateway.qualifications(provider="beta"))]
    s.expect("no model qualifies meanwhile", states, equals=["unknown"])
    s.expect("once it is back, a call succeeds", s.call(given.completion(s)).state, equals="succeeded")


__getattr__ = moved(
    __name__,
    a_model_is_not_qualified_unmeasured="qualifying",
    a_new_version_starts_with_nothing="qualifying",
    a_version_that_changes_unannounced_is_not_trusted="qualifying",
    evidence_is_for_one_version="qualifying",
)
