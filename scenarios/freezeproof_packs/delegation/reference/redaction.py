"""Takes secrets out of text, before anything else sees it.

`real` is for version 2.0, which has the kinds in `contracts/redaction.py`. Without it only marked secrets are found.

Vendors' tokens are found with the patterns of bc-detect-secrets. Only the patterns are used: its scanner gives no
positions, and can send a secret to its vendor to verify it. Its entropy and keyword detectors are left out, since they
take commit hashes and source code for secrets. So are its patterns for npm, which takes a branch's name or the rest of
a line, and for private keys and URLs, which miss CRLF and punctuation.
"""

import re
from collections.abc import Iterator
from typing import TypeVar

from detect_secrets.plugins import aws, github_token, jwt, mailchimp, sendgrid, slack, square_oauth, stripe

from freezeproof_contracts.values import Shape
from freezeproof_packs.delegation.contracts.records import SECRET_MARK

_Shape = TypeVar("_Shape", bound=Shape)
_SECRET = re.compile(SECRET_MARK)
_STAND_IN = "[redacted]"  # No longer than the shortest marked secret, so no text outgrows its limit.
_REAL_STAND_IN = "(redacted)"  # In the YAML of a skill, the other would be a list.

_VENDORS = (
    # Its other pattern takes a commit hash that follows the words "AWS key". `_APART` stands in for the word boundary.
    re.compile(aws.AWSKeyDetector.denylist[0].pattern.removeprefix(r"\b")),
    *github_token.GitHubTokenDetector.denylist,
    # The guard keeps the time linear on text such as `eyJ-eyJ-eyJ-`.
    re.compile(rf"(?<![_-])(?=eyJ[\w-]*+\.){jwt.JwtTokenDetector.denylist[0].pattern}"),
    *mailchimp.MailchimpDetector.denylist,
    *sendgrid.SendGridDetector.denylist,
    *slack.SlackDetector.denylist,
    *square_oauth.SquareOAuthDetector.denylist,
    *stripe.StripeDetector.denylist,
)
_APART = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%[0-9A-F]{2})|(?<=\[m)|(?<=[\[;][0-9]m)|(?<=[\[;][0-9]{2}m))"
"""Not within a word, such as `keyJson.parse`. An escape in JSON or a URL, or a terminal's colour, is no word."""
_BEGIN, _END = (rf"-----{word} [A-Z0-9 ]{{0,30}}PRIVATE KEY(?: BLOCK)?-----" for word in ("BEGIN", "END"))
_OTHERS = (  # What the library lacks, or finds only in part. A group named `secret` is all that goes.
    SECRET_MARK,
    rf"{_APART}(?:github_pat_\w{{82}}|glpat-[\w-]{{20}}|npm_[^\W_]{{36}}|AIza[\w-]{{35}}|(?<!-)sk-[\w-]{{40}})",
    rf"(?s){_BEGIN}(?:(?:(?!-----BEGIN).)*?{_END}|(?:\s+[A-Za-z0-9+/=]{{16,}})+)",
    r"://[^\s:/@]*+:(?P<secret>[\w.~%!$&'()*+,;=:-]++)@",
    r"(?i:bearer) (?=[\w.~+/=-]*[0-9])(?P<secret>[\w.~+/=-]{20,})",
)
_QUOTE = r"""(?:\\*+["'])?"""
_NAMED = re.compile(
    rf"(?:password|secret|token|(?:api|access|secret)[_-]?key){_QUOTE}[ \t]*[=:][ \t]*{_QUOTE}"
    r"(?=([\w+/=-]{16,}+)(\(?))",
    re.ASCII | re.IGNORECASE,
)
_PATTERNS = (  # As ASCII, or a Chinese character beside a key would count as part of the same word.
    *(re.compile(f"{_APART}(?:{each.pattern})", each.flags & ~re.UNICODE | re.ASCII) for each in _VENDORS),
    *(re.compile(each, re.ASCII) for each in _OTHERS),
)
_REST_OF_WORD = re.compile(r"[\w-]*", re.ASCII)
_KEY_MATERIAL = re.compile(r"[A-Za-z0-9+/=]{16,}")
_LAST_OF_KEY = re.compile(r"(?<!\S)[A-Za-z0-9+/=]{1,15}$")
_MOST_KEY_LINES = 250


def scrub(text: str, real: bool = False) -> str:
    if not real:
        return _SECRET.sub(_STAND_IN, text)
    parts, done = [], 0
    for start, end in sorted(secrets_in(text), key=lambda span: (span[0], -span[1])):
        if start >= done:
            parts += [text[done:start], _stand_in(end - start)]
        done = max(done, end)
    return "".join([*parts, text[done:]])


def secrets_in(text: str) -> Iterator[tuple[int, int]]:
    """Where each begins and ends. They may overlap."""
    for pattern in _PATTERNS:
        end = 0
        while found := pattern.search(text, end):
            start, end = found.span("secret" if "secret" in pattern.groupindex else 0)
            end = end_of_token(text, end)
            yield start, end
    end = 0
    while found := _NAMED.search(text, end):
        if re.search("[0-9]", found[1]) and not found[2]:
            yield found.span(1)
        end = found.end(1) - 15  # The next name may be the end of this value. To search all of it would be quadratic.


def end_of_token(text: str, matched_to: int) -> int:
    """Vendors lengthen their tokens, and a pattern of fixed length would leave the rest."""
    rest = _REST_OF_WORD.match(text, matched_to)
    return rest.end() if rest else matched_to


def _stand_in(length: int) -> str:
    """Never longer than the secret, so no text outgrows its limit."""
    return _REAL_STAND_IN if length >= len(_REAL_STAND_IN) else "x" * length


class KeyLines:
    """A log is stored line by line, and the lines of a private key look like nothing by themselves."""

    def __init__(self) -> None:
        self._lines_left = 0
        self._after_material = False

    def without_key(self, line: str) -> str:
        inside, self._lines_left = self._lines_left > 0, self._lines_left - 1
        for edge in re.finditer(f"({_BEGIN})|{_END}", line):
            self._lines_left = _MOST_KEY_LINES if edge[1] else 0
        if not inside:
            return line
        line, found = _KEY_MATERIAL.subn(_REAL_STAND_IN, scrub(line, real=True))
        if self._after_material and not found:  # The last line of a key may be short.
            line = _LAST_OF_KEY.sub(lambda last: _stand_in(len(last[0])), line)
        self._after_material = bool(found)
        return line


def redacted(shape: _Shape, real: bool = False) -> _Shape:
    """Every string, at any depth, so that a new field cannot be forgotten."""
    return type(shape).model_validate(_scrubbed(shape.model_dump(), real))


def _scrubbed(value: object, real: bool) -> object:
    match value:
        case str():
            return scrub(value, real)
        case list():
            return [_scrubbed(each, real) for each in value]
        case dict():
            return {name: _scrubbed(each, real) for name, each in value.items()}
    return value
