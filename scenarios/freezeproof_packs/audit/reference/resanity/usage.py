"""What the run used. Only the host's figures count."""

from freezeproof_packs.audit.contracts.records import Code
from freezeproof_packs.audit.contracts.resanity import Allowance, DeclaredRun, ResanityHostReceipt, ResanityReceipt
from freezeproof_packs.audit.reference.rules import Findings, finding


def unconfirmed_run(declared: DeclaredRun, host: ResanityHostReceipt) -> Findings:
    measured = {"host": host.host.strip(), "model": host.model.strip(), **dict(host.runtime)}
    for name, said in declared:
        if said is not None and (said.strip() if isinstance(said, str) else said) != measured[name]:
            yield finding(Code.USAGE_UNPROVEN, name, f"the receipt has {said}, and the host has {measured[name]}")


def of_a_limit(name: str, allowance: Allowance, host: ResanityHostReceipt) -> Findings:
    metric = allowance.metric or name
    if (used := host.budget_usage.get(metric)) is None:
        yield finding(Code.USAGE_UNPROVEN, name, f"the host did not measure {metric}")
        return
    if allowance.used not in (None, used):
        yield finding(Code.USAGE_UNPROVEN, name, f"the receipt has {allowance.used}, and the host measured {used}")
    if used > allowance.limit:
        yield finding(Code.OVER_BUDGET, name, f"the host measured {used}, and the budget is {allowance.limit}")


def of_the_run(receipt: ResanityReceipt, host: ResanityHostReceipt | None) -> Findings:
    if host:
        yield from unconfirmed_run(receipt.runtime, host)
        for name, allowance in receipt.budget.items():
            yield from of_a_limit(name, allowance, host)
        return
    totals = receipt.runtime.model_dump(exclude={"host", "model"}, exclude_none=True)
    for name in (*totals, *(name for name, each in receipt.budget.items() if each.used is not None)):
        yield finding(Code.USAGE_UNPROVEN, name, "the receipt gives a figure, and no host's receipt confirms it")
