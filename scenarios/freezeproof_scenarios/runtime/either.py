"""For a model's view, where the contract leaves a state to the backend."""


class Either:
    """Equal to each of several states. The first is the one that counts as reached."""

    def __init__(self, *states: str | None) -> None:
        self.states = states

    def __eq__(self, other: object) -> bool:
        return other in self.states

    def __hash__(self) -> int:
        return hash(self.states)

    def __repr__(self) -> str:
        return " or ".join(map(repr, self.states))
