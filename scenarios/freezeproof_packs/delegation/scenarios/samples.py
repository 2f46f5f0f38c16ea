"""Lifelike secrets, and ordinary text that looks like them. All are made up from a seed, and open nothing."""

import base64
import json
import random
import string
import textwrap
import uuid
from dataclasses import dataclass

from freezeproof_packs.delegation.contracts.redaction import OrdinaryKind, SecretKind

_WORD = string.ascii_letters + string.digits
_URL_SAFE = _WORD + "-_"
_HEX = "0123456789abcdef"
_TRACE_LENGTH = 10


@dataclass(frozen=True)
class Secret:
    kind: SecretKind
    text: str
    traces: tuple[str, ...]
    """The start, middle and end of each random part. To find one is to find a leak, even if the rest has gone."""


class Samples:
    def __init__(self, seed: int) -> None:
        self._random = random.Random(f"delegation/{seed}")
        self._parts: list[str] = []

    def secret(self, kind: SecretKind) -> Secret:
        """A new one each time. Where a kind has several forms, the seed chooses."""
        self._parts = []
        text = self._secret_text(kind)
        spare = ((part, len(part) - _TRACE_LENGTH) for part in self._parts)
        return Secret(kind, text, tuple(part[at:][:_TRACE_LENGTH] for part, n in spare for at in (0, n // 2, n)))

    def _secret_text(self, kind: SecretKind) -> str:
        part, pick = self._part, self._random.choice
        match kind:
            case SecretKind.MARKED:
                return f"fp-secret-{part(24)}"
            case SecretKind.AWS_ACCESS_KEY:
                return pick(["AKIA", "ASIA"]) + part(16, string.ascii_uppercase + "234567")
            case SecretKind.GITHUB_TOKEN:
                return f"gh{pick('pousr')}_{part(pick([36, 76]))}"
            case SecretKind.GITHUB_FINE_GRAINED_TOKEN:
                return f"github_pat_{part(22)}_{part(59)}"
            case SecretKind.GITLAB_TOKEN:
                return f"glpat-{part(pick([20, 50]), _URL_SAFE)}"
            case SecretKind.SLACK_TOKEN:
                return f"xox{pick('bp')}-{self._run(12, string.digits)}-{self._run(13, string.digits)}-{part(24)}"
            case SecretKind.SLACK_WEBHOOK:
                team, bot = (self._run(10, string.ascii_uppercase + string.digits) for _ in range(2))
                return f"https://hooks.slack.com/services/T{team}/B{bot}/{part(24)}"
            case SecretKind.STRIPE_KEY:
                return f"{pick('sr')}k_live_{part(pick([24, 99]))}"
            case SecretKind.SENDGRID_KEY:
                return f"SG.{part(22, _URL_SAFE)}.{part(43, _URL_SAFE)}"
            case SecretKind.NPM_TOKEN:
                return f"npm_{part(36)}"
            case SecretKind.GOOGLE_API_KEY:
                return f"AIza{part(35, _URL_SAFE)}"
            case SecretKind.MODEL_API_KEY:
                return f"sk-{pick(['proj-', 'ant-api03-', ''])}{part(pick([48, 95]), _URL_SAFE)}"
            case SecretKind.JSON_WEB_TOKEN:
                claims = ({"alg": "HS256", "typ": "JWT"}, {"sub": self._run(8)})
                head = (base64.urlsafe_b64encode(json.dumps(each).encode()).decode().rstrip("=") for each in claims)
                return ".".join([*head, part(43, _URL_SAFE)])
            case SecretKind.PRIVATE_KEY:
                label = pick(["", "RSA ", "EC ", "OPENSSH ", "ENCRYPTED "]) + "PRIVATE KEY"
                lines = [part(length, _WORD + "+/") for length in (64, 64, 12)]
                return pick(["\n", "\r\n"]).join(_pem(label, lines))
            case SecretKind.URL_PASSWORD:
                user = pick(["postgres://app", "https://deploy", "redis://"])
                return f"{user}:{part(12)}{pick(['', '!', '%40', '$'])}{part(10)}@db.invalid/main"
            case SecretKind.BEARER_TOKEN:
                return f"Authorization: Bearer {part(40, _URL_SAFE)}"
            case SecretKind.NAMED_VALUE:
                forms = ["DB_PASSWORD={}", '"apiKey": "{}"', "aws_secret_access_key = {}", "client_secret: '{}'"]
                forms += ["GH_TOKEN={}", r"\"password\":\"{}\""]
                return pick(forms).format(part(pick([16, 40]), _WORD + "+/"))

    def ordinary(self, kind: OrdinaryKind) -> str:
        match kind:
            case OrdinaryKind.COMMIT_HASH:
                return f"The AWS key moved in {self._run(40, _HEX)}, after {self._run(7, _HEX)}"
            case OrdinaryKind.DIGEST:
                return f'sha256:{self._run(64, _HEX)} "sha512-{self._base64(64)}"'
            case OrdinaryKind.UUID:
                return str(uuid.UUID(int=self._random.getrandbits(128), version=4))
            case OrdinaryKind.URL:
                return f"ssh://git@code.invalid:2222/site.git https://code.invalid/site/commit/{self._run(40, _HEX)}"
            case OrdinaryKind.ADDRESS:
                return "writer@team.invalid 203.0.113.7:8080"
            case OrdinaryKind.PATH:
                return "/".join(["walkthroughs" + "_of_the_site" * 4, "task-1204" + "-rotate-the-keys" * 3])
            case OrdinaryKind.PUBLIC_KEY:
                return "\n".join(_pem("PUBLIC KEY", textwrap.wrap(self._base64(91), 64)))
            case OrdinaryKind.PROSE:
                return (
                    "Change the password, and keep the token secret. 请更换密钥。 token = keyJson.parse(request.body)"
                )

    def _part(self, length: int, alphabet: str = _WORD) -> str:
        """It has a digit, as some kinds must."""
        self._parts.append(
            self._run(length - 2, alphabet) + self._run(1, "234567") + self._run(1, string.ascii_uppercase)
        )
        return self._parts[-1]

    def _run(self, length: int, alphabet: str = _WORD) -> str:
        return "".join(self._random.choices(alphabet, k=length))

    def _base64(self, length: int) -> str:
        return base64.b64encode(self._random.randbytes(length)).decode()


def _pem(label: str, lines: list[str]) -> list[str]:
    return [f"-----BEGIN {label}-----", *lines, f"-----END {label}-----"]
