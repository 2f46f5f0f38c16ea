from acme_pack import count, tally
from acme_pack.helpers import expect_total
from freezeproof.checks import check, commit


@check("acme-tally.crash")
def a_retry_counts_nothing_more(s):
    counting = count(idempotency_key=s.key())
    s.crash(counting, at=commit("acme-tally"))
    s.window("it has counted", s.call(tally()).total == 1)
    expect_total(s.clause("counts-once"), "a retry counts nothing more", s.call(counting), 1)
    s.clause("readable").expect("the tally can be read", s.call(tally()).total, at_least=1)


@check("acme-tally.distinct-keys")
def each_key_counts(s):
    s.call(count(idempotency_key=s.key()))
    s.expect("the tally is two", s.call(count(idempotency_key=s.key())).total, equals=2)
