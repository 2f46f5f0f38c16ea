"""How a mutant takes the place of one of the reference's functions."""

import inspect
import traceback
from collections.abc import Callable
from functools import partial
from types import FunctionType, MethodType
from typing import Any

from freezeproof_mutants._witness import Witness

Function = Callable[..., Any]


def misfit(target: Function, replacement: Function) -> str | None:
    """Why the replacement cannot stand in for the target, if it cannot."""
    target = inspect.unwrap(target)
    if not isinstance(target, MethodType) and (not isinstance(target, FunctionType) or target.__closure__):
        return f"{target!r} cannot be replaced: name a function or method that has no closure"
    parameters = list(inspect.signature(target).parameters.values())
    places = [each.name for each in parameters if each.kind in (each.POSITIONAL_ONLY, each.POSITIONAL_OR_KEYWORD)]
    keywords = [each.name for each in parameters if each.kind is each.KEYWORD_ONLY]
    shown = ", ".join([*places, *(f"{name}=" for name in keywords)])
    fault = f"its signature does not fit {target.__module__}.{target.__qualname__}({shown})"
    try:
        bound = inspect.signature(replacement).bind("original", *places, **{name: name for name in keywords})
    except TypeError as error:
        return f"{fault}: {error}"
    for name, value in bound.arguments.items():
        if name in places and value in places and value != name:
            return f"{fault}: its `{name}` would be given `{value}`"
    return None


def replace(target: Function, replacement: Function, witness: Witness | None = None) -> None:
    """Swap the function's code, so that every reference to it, however it was imported or stored, runs the fault.

    A method that is named through an object, such as one key's `replayed`, is replaced for that object alone.
    """
    if fault := misfit(target, replacement):
        raise TypeError(fault)
    if isinstance(target, MethodType):
        own = partial(_watched, witness, replacement, target) if witness else partial(replacement, target)
        if isinstance(target.__self__, type):
            setattr(target.__self__, target.__name__, staticmethod(own))
        else:
            vars(target.__self__)[target.__name__] = own
        return
    target = inspect.unwrap(target)
    original = FunctionType(target.__code__, target.__globals__, target.__name__, target.__defaults__)
    original.__kwdefaults__ = target.__kwdefaults__
    stand_in = partial(_watched, witness, replacement, original) if witness else partial(replacement, original)
    target.__code__ = _trampoline.__code__
    target.__defaults__, target.__kwdefaults__ = None, {"_replacement": stand_in}


def _trampoline(*args: Any, _replacement: Function, **kwargs: Any) -> Any:
    return _replacement(*args, **kwargs)


def _watched(witness: Witness, replacement: Function, original: Function, /, *args: Any, **kwargs: Any) -> Any:
    witness.ran()
    try:
        return replacement(original, *args, **kwargs)
    except Exception as error:
        if _is_a_slip(error, original):
            witness.crashed(error)
        raise


def _is_a_slip(error: Exception, original: Function) -> bool:
    """One in the mutant's own code counts even if a caller hides it. A refusal, or the like, is none."""
    owners = {"freezeproof_contracts", "freezeproof_reference", original.__module__.partition(".")[0]}
    passed_on = any(frame.f_code is original.__code__ for frame, _ in traceback.walk_tb(error.__traceback__))
    return not passed_on and type(error).__module__.partition(".")[0] not in owners
