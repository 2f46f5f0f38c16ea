"""The services that this pack adds to the world: the user's workspace, and the data providers."""

import base64
from typing import Annotated, Self

from pydantic import AfterValidator, Field

from freezeproof_contracts.operations import Routes
from freezeproof_contracts.problems import Cause
from freezeproof_contracts.values import Hash, Name, Request, Shape, Text
from freezeproof_contracts.versions import V2, added
from freezeproof_packs.audit.contracts.folder import RelativePath

WORKSPACE_FULL = Cause("workspace_full", 507, "The workspace has no room, and kept nothing")


def _decodable(text: str) -> str:
    base64.b64decode(text, validate=True)
    return text


class File(Shape):
    """One file of a folder."""

    path: RelativePath = Field(description="Within the folder.")
    base64: Annotated[str, AfterValidator(_decodable)] = Field(description="Its bytes.")

    @classmethod
    def of(cls, path: str, content: bytes) -> Self:
        return cls(path=path, base64=base64.b64encode(content).decode())

    @property
    def content(self) -> bytes:
        return base64.b64decode(self.base64)


class InFolder(Request):
    """A folder of the workspace."""

    tenant: Name = Field(description="Whose workspace.")
    folder: Name = Field(description="The folder.")


class Save(InFolder):
    """A file to write, whole or not at all."""

    file: File = Field(description="It replaces any file at its path.")


class Saved(Shape):
    """The file is written."""


class Files(Shape):
    """A folder, at one moment."""

    files: list[File] = Field(description="All of its files. None, if there is no such folder.")


class Fetch(Request):
    """A question to one data provider."""

    provider: Name = Field(description="Which.")
    query: Name = Field(description="What is wanted.")
    policy_hash: Hash | None = added(V2, "For `audit.acquire`: the hash of the policy that chose this provider.")


class Search(Request):
    """A question to the open web."""

    query: Name = Field(description="What is wanted.")


class Data(Shape):
    """An answer."""

    content: Text = Field(description="What was found.")


WORKSPACE = Routes("audit-workspace", prefix="/audit-workspace")
save = WORKSPACE.write("save", Save, Saved, "Write one file.", WORKSPACE_FULL)
download = WORKSPACE.read("download", InFolder, Files, "Read a whole folder.")

FEEDS = Routes("audit-feeds", prefix="/audit-feeds")
fetch = FEEDS.read("fetch", Fetch, Data, "Ask a data provider.")
search = FEEDS.read("search", Search, Data, "Search. It is the model's to use, and never the shell's.")
