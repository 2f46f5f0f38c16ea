"""Every operation is sent what its schema allows and what it forbids, about records that exist."""

import random
from itertools import zip_longest

from freezeproof.checks import Stage, check
from freezeproof_contracts.catalogue import CONTRACTS
from freezeproof_contracts.operations import AnyOperation, Role
from freezeproof_contracts.problems import Problem
from freezeproof_contracts.versions import fields_at
from freezeproof_faults.messages import excerpt
from freezeproof_scenarios.security.given import allow_all
from freezeproof_scenarios.system.protocol.given import RECORDS
from freezeproof_scenarios.system.protocol.inputs import Input, Inputs, http_request
from freezeproof_scenarios.system.protocol.memory import Memory

_EXAMPLES = {"quick": 4, "freeze": 12}
"""For each operation, this many valid inputs and as many invalid ones."""


@check("system.protocol", cases=[each.name for each in CONTRACTS], cases_are_modules=True)
def generated_calls_are_answered_as_the_contract_says(s: Stage, module: str) -> None:
    contract = s.contract(module)
    operations = list(contract.operations)
    missing = [each.id for each in operations if each.id not in s.description(module).operations]
    s.require(f"the backend offers {', '.join(missing) or 'every operation'}", not missing)
    chance = random.Random(f"{s.seed} {module}")
    inputs, memory = Inputs(contract, chance), Memory(chance)
    allow_all(s)
    records = RECORDS[module](s)
    for write in s.acknowledged():
        memory.accept(write.call.operation, write.call.payload(), write.reply)
    memory.see(records)
    caller = _Caller(s, inputs, memory, chance)
    generated = [
        [(operation, input) for input in inputs.generate(operation, _EXAMPLES[s.grade], valid=valid)]
        for valid in (True, False)
        for operation in operations
    ]

    for turn in zip_longest(*generated):
        cases = [case for case in turn if case]
        for operation, input in chance.sample(cases, len(cases)):
            caller.exercise(operation, input)
        s.work(module)  # What was accepted is worked on, and the next turn reads the results.

    s.require("malformed input was sent", caller.malformed)
    s.require("most operations got past their refusals", len(caller.succeeded) > len(operations) / 2)
    refusing = ", ".join(each.name for each in operations if each not in caller.succeeded)
    s.note(
        f"{module}: {caller.sent} cases were sent, {caller.malformed} of them malformed. "
        f"{len(caller.succeeded)} of {len(operations)} operations answered one with 200"
        + (f"; these did not: {refusing}." if refusing else ".")
    )


class _Caller:
    def __init__(self, s: Stage, inputs: Inputs, memory: Memory, chance: random.Random) -> None:
        self.s, self.inputs, self.memory, self.chance = s, inputs, memory, chance
        self.sent = 0
        self.succeeded: set[AnyOperation] = set()
        self.malformed = 0

    def exercise(self, operation: AnyOperation, generated: Input) -> None:
        """Send it with real ids, and then one of its fields, untouched, in a request that is otherwise good."""
        self.send(operation, self.with_new_key(self.memory.with_real_ids(operation, generated)))
        if isinstance(generated, dict) and (name := self.field_to_vary(operation, generated)) is not None:
            varied = self.memory.variation(operation, generated, name)
            self.send(operation, varied if name == "idempotency_key" else self.with_new_key(varied))

    def field_to_vary(self, operation: AnyOperation, generated: dict[str, Input]) -> str | None:
        """One that is at fault, if any is."""
        varied = {
            name: self.memory.variation(operation, generated, name)
            for name in dict.fromkeys([*generated, *fields_at(self.inputs.version, operation.request)])
        }
        faulty = [
            name
            for name, input in varied.items()
            if self.inputs.is_malformed(operation, http_request(operation, input, {}))
        ]
        names = faulty or [name for name in generated if name != "idempotency_key"]
        return self.chance.choice(names) if names else None

    def with_new_key(self, input: Input) -> Input:
        if isinstance(input, dict) and isinstance(input.get("idempotency_key"), str):
            return {**input, "idempotency_key": self.s.key("generated")}
        return input

    def send(self, operation: AnyOperation, input: Input) -> None:
        s = self.s.as_("approver") if operation.role is Role.APPROVER else self.s  # Nobody approves their own request.
        module = operation.party
        request = http_request(operation, input, s.authorization(*filter(None, [operation.role])))
        reply = s.send(module, request)
        self.sent += 1
        exchange = f"{reply.status} {excerpt(reply.body, 200)} for {request.target} {excerpt(request.body, 1000)}"

        s.clause("no-5xx").expect(
            "no reply is a 5xx", exchange if reply.status >= 500 else None, equals=None, by=module
        )
        outcome = s.clause("fits-contract").fits("every reply fits the contract", operation, reply)
        if self.inputs.is_malformed(operation, request):
            self.malformed += 1
            accepted = None if isinstance(outcome, Problem) else exchange
            s.clause("malformed-refused").expect(
                "malformed input is refused with a problem document", accepted, equals=None, by=module
            )
        elif not isinstance(outcome, Problem):
            self.succeeded.add(operation)
            self.memory.accept(operation, input, outcome)
