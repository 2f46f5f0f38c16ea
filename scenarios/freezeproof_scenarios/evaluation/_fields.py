"""Part of a record, to compare by name."""

from freezeproof_contracts.values import Shape


def fields(record: Shape, *names: str) -> dict[str, object]:
    return {name: getattr(record, name) for name in names}
