"""What a reader needs to understand one assertion apart from the check in which it stands."""

import ast
import copy
import inspect
import linecache
from collections.abc import Mapping
from contextlib import suppress
from types import FrameType

from pydantic import BaseModel

_LONGEST = 160


def compared_by(caller: FrameType) -> str | None:
    """What the call of `expect` that this frame is making looked at, as the check's source spells it.

    A variable gives way to what was last put into it, and a record is named by its schema, so `waiting.retry_at`
    becomes `ModelRequest.retry_at`. None if the source cannot be had.
    """
    with suppress(SyntaxError, ValueError, StopIteration):
        tree = ast.parse("".join(linecache.getlines(caller.f_code.co_filename, caller.f_globals)))
        at = inspect.getframeinfo(caller, 0).positions
        end = at and (at.end_lineno, at.end_col_offset)
        call = next(n for n in ast.walk(tree) if isinstance(n, ast.Call) and (n.end_lineno, n.end_col_offset) == end)
        seen = next(iter([*call.args[1:2], *(each.value for each in call.keywords if each.arg == "seen")]))
        text = ast.unparse(_with_schema_name(_origin(seen, tree), caller.f_locals))
        return text if len(text) <= _LONGEST else f"{text[:_LONGEST]}…"
    return None


def _origin(value: ast.expr, tree: ast.AST) -> ast.expr:
    """Only for a variable that its function mentions once before, in a plain assignment. Another may have changed."""
    if isinstance(value, ast.NamedExpr):
        return value.value
    functions = [each for each in ast.walk(tree) if isinstance(each, ast.FunctionDef) and value in ast.walk(each)]
    if not (isinstance(value, ast.Name) and functions):
        return value
    nodes = list(ast.walk(functions[-1]))
    earlier = [n for n in nodes if isinstance(n, ast.Name) and n.id == value.id and n.lineno < value.lineno]
    return next((each.value for each in nodes if isinstance(each, ast.Assign) and each.targets == earlier), value)


def _with_schema_name(value: ast.expr, variables: Mapping[str, object]) -> ast.expr:
    """Two records of one schema keep their own names, which tell them apart."""
    value = copy.deepcopy(value)
    names = [each for each in ast.walk(value) if isinstance(each, ast.Name)]
    bound = {each.id for each in names if isinstance(each.ctx, ast.Store)}
    schemas = {
        each.id: type(record).__name__
        for each in names
        if each.id not in bound and isinstance(record := variables.get(each.id), BaseModel)
    }
    for each in names:
        if each.id in schemas and list(schemas.values()).count(schemas[each.id]) == 1:
            each.id = schemas[each.id]
    return value
