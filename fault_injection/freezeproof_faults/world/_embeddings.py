"""OpenAI's embeddings format, and a stand-in for an embedding model."""

import base64
import hashlib
import math
import re
import struct
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from freezeproof_faults.world._chat_format import Reply

_Input = Annotated[str, Field(min_length=1)]
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[^\W\u3040-\u30ff\u3400-\u9fff]+")
"""In the scripts that are written without spaces, each character counts as a word."""


class Embeddings(BaseModel):
    """A request. Fields that change nothing in our answer are ignored."""

    model: str
    input: _Input | Annotated[list[_Input], Field(min_length=1, max_length=2048)]
    dimensions: int = Field(default=256, ge=1, le=4096)
    encoding_format: Literal["float", "base64"] = "float"

    @property
    def texts(self) -> list[str]:
        return [self.input] if isinstance(self.input, str) else self.input


def vector_of(model: str, text: str, dimensions: int) -> list[float]:
    """Of length 1. Each model gives each word a direction of its own, and a text is the sum of its distinct words.

    So the cosine of two texts is about the share of words that they have in common, give or take 1/sqrt(dimensions).
    """
    words = set(_WORD.findall(text.casefold())) or {text}
    directions = [hashlib.shake_256(f"{model} {word}".encode()).digest(dimensions) for word in words]
    sums = [sum(column) - 127.5 * len(words) for column in zip(*directions, strict=True)]
    length = math.hypot(*sums) or 1
    return [round(each / length, 6) for each in sums]


def embedded(request: Embeddings, *, model: str, usage: dict[str, Any]) -> Reply:
    """An empty `usage` is left out."""
    vectors = [vector_of(model, text, request.dimensions) for text in request.texts]
    data = [
        {"object": "embedding", "index": index, "embedding": _encoded(vector, request.encoding_format)}
        for index, vector in enumerate(vectors)
    ]
    return Reply.json({"object": "list", "model": model, "data": data, **({"usage": usage} if usage else {})})


def _encoded(vector: list[float], encoding: str) -> list[float] | str:
    return base64.b64encode(struct.pack(f"<{len(vector)}f", *vector)).decode() if encoding == "base64" else vector
