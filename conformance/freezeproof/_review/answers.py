"""Whether a reviewer's words are a yes or a no."""

import re
from collections.abc import Mapping

from freezeproof._errors import UsageError

_YES = re.compile(r"\W*((yes|yeah|yep|y|ja|oui|sí|sim|да)\b|是|有(?!没)|はい|네)", re.IGNORECASE)
_NO = re.compile(r"\W*((no|none|nope|nothing|n|nein|non|não|нет)\b|否|不|没|沒|无|無|いいえ|아니)", re.IGNORECASE)
_DOUBT = re.compile(r"\b(unnecessary|unneeded|needless|redundant|superfluous|not (necessary|needed))\b", re.IGNORECASE)
_DENIAL = re.compile(r"\b(no|none|nothing|any|anything)\b", re.IGNORECASE)


def yes_or_no(answer: str) -> bool | None:
    """By its first word."""
    return False if _NO.match(answer) else True if _YES.match(answer) else None


def objecting(answers: Mapping[int, str]) -> list[int]:
    """The questions whose answers are objections. The first eight want a yes, and the ninth a no.

    The ninth has always taken free text. That still approves, unless it calls something unnecessary.
    """
    for number, answer in answers.items():
        doubt = _DOUBT.search(answer)
        if yes_or_no(answer) is None and (number != 9 or (doubt and not _DENIAL.search(answer[: doubt.start()]))):
            raise UsageError(f"begin the answer to question {number} with Yes or No, so that it cannot be mistaken")
    return [number for number, answer in sorted(answers.items()) if yes_or_no(answer) is (number == 9)]
