"""What the gate says of one module or program."""

from dataclasses import dataclass, field

from freezeproof._evidence.report import Waiver


@dataclass
class Ruling:
    objections: list[str] = field(default_factory=list)
    compared: list[str] = field(default_factory=list)
    not_compared: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    waivers: list[Waiver] = field(default_factory=list)
    """Those on which it leans."""

    def compare(self, what: str, objection: object) -> None:
        """The objection is empty if the two agree."""
        self.compared.append(what)
        if objection:
            self.objections.append(str(objection))
