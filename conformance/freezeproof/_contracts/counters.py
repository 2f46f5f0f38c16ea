"""Folds away the counters of a model's state, which would make its states endless."""

from dataclasses import replace
from typing import Any, NoReturn


class Count:
    """Stands for any number. It can be added to but not read, so what a model does with it, it does with them all."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __add__(self, more: object) -> "Count":
        return self if isinstance(more, int) and more == 0 else Count(self._name)

    def _read(self, *_: object) -> NoReturn:
        raise TypeError(f"it reads {self._name}, which it says is only counted")

    def __repr__(self) -> str:
        return f"<any {self._name}>"

    __radd__ = __add__
    __eq__ = __ne__ = __lt__ = __le__ = __gt__ = __ge__ = __bool__ = __index__ = __str__ = __format__ = _read
    __hash__ = _read


class Counters:
    def __init__(self, names: tuple[str, ...]) -> None:
        self._any = {name: Count(name) for name in names}
        self._none = dict.fromkeys(names)

    def folded(self, state: Any) -> Any:
        """The state without its counts, to be compared and kept."""
        return replace(state, **self._none) if self._any else state

    def opened(self, state: Any) -> Any:
        """The state with any counts at all, to be shown to the model."""
        return replace(state, **self._any) if self._any else state

    def changed(self, state: Any) -> list[str]:
        """Those that a step from an opened state has changed."""
        return [name for name, count in self._any.items() if getattr(state, name) is not count]
