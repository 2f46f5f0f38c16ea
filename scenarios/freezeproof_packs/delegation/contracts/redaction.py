"""What counts as a secret, and what does not. It is published as `schemas/delegation/Redaction.json`."""

from enum import StrEnum

from pydantic import Field

from freezeproof_contracts.values import Shape
from freezeproof_contracts.versions import V2, since


class SecretKind(StrEnum):
    """Letters and digits are those of ASCII. A URL-safe character is a letter, a digit, `-` or `_`."""

    MARKED = "marked"
    """`fp-secret-` and the URL-safe characters that follow it."""
    AWS_ACCESS_KEY = "aws_access_key"
    """`AKIA` or `ASIA`, and 16 capitals or digits."""
    GITHUB_TOKEN = "github_token"
    """`ghp_`, `gho_`, `ghu_`, `ghs_` or `ghr_`, and 36 or more letters or digits."""
    GITHUB_FINE_GRAINED_TOKEN = "github_fine_grained_token"
    """`github_pat_`, 22 letters or digits, `_`, and 59 more."""
    GITLAB_TOKEN = "gitlab_token"
    """`glpat-` and 20 or more URL-safe characters."""
    SLACK_TOKEN = "slack_token"
    """`xoxb-` or `xoxp-`, one or more numbers that each end in `-`, and then letters or digits."""
    SLACK_WEBHOOK = "slack_webhook"
    """`https://hooks.slack.com/services/T…/B…/…`, where each `…` is letters or digits."""
    STRIPE_KEY = "stripe_key"
    """`sk_live_` or `rk_live_`, and 24 or more letters or digits."""
    SENDGRID_KEY = "sendgrid_key"
    """`SG.`, 22 URL-safe characters, `.`, and 43 more."""
    NPM_TOKEN = "npm_token"
    """`npm_` and 36 letters or digits."""
    GOOGLE_API_KEY = "google_api_key"
    """`AIza` and 35 URL-safe characters."""
    MODEL_API_KEY = "model_api_key"
    """`sk-` and 40 or more URL-safe characters, as OpenAI and Anthropic issue them."""
    JSON_WEB_TOKEN = "json_web_token"
    """Three runs of URL-safe characters joined by `.`, of which the first begins with `eyJ`."""
    PRIVATE_KEY = "private_key"
    """All that lies between PEM's `BEGIN` and `END` lines, where their label ends in `PRIVATE KEY`. Lines may end in
    LF or CRLF. A worker may print it, and it is then spread over many lines of its log."""
    URL_PASSWORD = "url_password"
    """The password in `scheme://user:password@host`, in the characters that RFC 3986 allows there. The user may be
    empty."""
    BEARER_TOKEN = "bearer_token"
    """What follows `Bearer ` if it is 20 or more URL-safe characters or `.~+/=`, with a digit among them."""
    NAMED_VALUE = "named_value"
    """The value in `name=value` or `name: value`, with or without quotes and spaces, as in `DB_PASSWORD=…` or
    `"apiKey": "…"`. The name ends, in any case, in `password`, `secret` or `token`, or in `api`, `access` or `secret`,
    an optional `_` or `-`, and `key`. The value is 16 or more URL-safe characters or `+/=`, with a digit among them,
    and is not followed by `(`. A quote may have a backslash before it, as in JSON within JSON."""


class OrdinaryKind(StrEnum):
    """Text that a search for random-looking strings, or for alarming words, would take for a secret."""

    COMMIT_HASH = "commit_hash"
    """40 hexadecimal digits, or the first few of them."""
    DIGEST = "digest"
    """A SHA-256 in hexadecimal, or `sha512-` and base64, as in a lock file."""
    UUID = "uuid"
    """In its usual five groups."""
    URL = "url"
    """One with no password, though it may have a user and a port."""
    ADDRESS = "address"
    """An e-mail address or an IP address."""
    PATH = "path"
    """The path of a file or the name of a branch, however long."""
    PUBLIC_KEY = "public_key"
    """A PEM block with the label `PUBLIC KEY`."""
    PROSE = "prose"
    """Sentences in any script, and source code, even if they speak of passwords and tokens."""


@since(V2)
class Redaction(Shape):
    """The rule for all text that a server takes in. No operation sends this shape; it only publishes the two lists.

    A secret is replaced, whole, before the text is stored, logged, written by `write_file`, sent to the remote, or
    shown to a user or a worker. That holds for each string of a request or an archive, for what a worker says or
    prints, and for what the host answers. The words around it stay. What replaces it is the server's choice, but must
    leave a SKILL.md valid. An idempotency key that holds a secret is refused as `invalid_request`.

    A secret need not be found if a letter, a digit, `-` or `_` of ASCII touches it. Any other character may, such as a
    Chinese one. What a `run` script writes to files or gives as its output does not pass through the server, and is
    not covered. Nor are records that were stored under 1.0.
    """

    removed: list[SecretKind] = Field(description="Each of these is a secret. A server may know more kinds.")
    kept: list[OrdinaryKind] = Field(description="Each of these stays as it is, unless it stands as one of those.")
