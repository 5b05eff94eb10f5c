"""API keys: made at random, kept as hashes in one file that every worker follows."""

import hashlib
import os
import re
import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from filelock import FileLock
from pydantic import BaseModel, ValidationError

from graphmem.core.errors import Conflict, InvalidInput, NotFound, StoreUnavailable
from graphmem.core.values import SPACE_PATTERN

FORMAT = 1
NAME_OR_PREFIX = re.compile(rf"{SPACE_PATTERN}\*?|\*")

Access = Literal["read", "write"]


class Key(BaseModel, frozen=True):
    """What a key may do. Each of `spaces` is a name, or a prefix followed by `*`."""

    id: str
    name: str
    access: Access
    spaces: tuple[str, ...]
    created_at: datetime
    sha256: str

    def public(self) -> dict[str, object]:
        return self.model_dump(exclude={"sha256"})

    def covers(self, space: str) -> bool:
        return any(
            space.startswith(pattern[:-1]) if pattern.endswith("*") else space == pattern
            for pattern in self.spaces
        )


class _Header(BaseModel):
    format: int


class _Content(_Header):
    keys: list[Key]


class KeyFile:
    """The keys at `path`. Every look-up reads the file, so a revocation holds from the next request on."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._parsed: tuple[bytes | None, dict[str, Key]] = (None, {})

    def create(self, spaces: Sequence[str], access: Access, name: str = "") -> tuple[Key, str]:
        """A new key and its secret, which is kept nowhere."""
        if not spaces:
            raise InvalidInput("A key needs at least one space. '*' means all of them.")
        for pattern in spaces:
            if not NAME_OR_PREFIX.fullmatch(pattern):
                raise InvalidInput(f"{pattern!r} is neither a space's name nor a prefix such as 'acme:*'.")
        if not name.isprintable():
            raise InvalidInput("A key's name must be one line of printable text.")
        key_id = secrets.token_hex(6)
        secret = f"gm_{key_id}_{secrets.token_hex(32)}"
        now = datetime.now(UTC).replace(microsecond=0)
        key = Key(
            id=key_id, name=name, access=access, spaces=tuple(spaces), created_at=now, sha256=_hash(secret)
        )
        with self._editing() as keys:
            keys.append(key)
        return key, secret

    def revoke(self, id_or_secret: str) -> Key:
        """The file stays after its last key goes, so that the server stays closed."""
        with self._editing() as keys:
            for key in keys:
                if key.id == id_or_secret or key.sha256 == _hash(id_or_secret):
                    keys.remove(key)
                    return key
            raise NotFound(f"{self.path} has no such key. `graphmem keys list` shows their ids.")

    def all(self) -> list[Key]:
        return list(self._by_hash().values())

    def find(self, secret: str) -> Key | None:
        return self._by_hash().get(_hash(secret))

    def _by_hash(self) -> dict[str, Key]:
        try:
            raw = self.path.read_bytes()
        except FileNotFoundError:
            return {}
        except OSError as error:
            raise StoreUnavailable(f"Can't read the keys file {self.path}: {error.strerror}.") from error
        parsed = self._parsed
        if raw != parsed[0]:
            parsed = self._parsed = raw, {key.sha256: key for key in self._parse(raw)}
        return parsed[1]

    def _parse(self, raw: bytes) -> list[Key]:
        try:
            if _Header.model_validate_json(raw).format > FORMAT:
                raise Conflict(f"A newer graphmem wrote the keys file {self.path}. Upgrade graphmem.")
            return _Content.model_validate_json(raw).keys
        except ValidationError:
            raise Conflict(f"The keys file {self.path} is damaged. Restore it, or make a new one.") from None

    @contextmanager
    def _editing(self) -> Iterator[list[Key]]:
        try:
            with FileLock(f"{self.path}.lock"):
                keys = self.all()
                yield keys
                self._replace(_Content(format=FORMAT, keys=keys).model_dump_json(indent=2))
        except OSError as error:
            raise StoreUnavailable(f"Can't write the keys file {self.path}: {error.strerror}.") from error

    def _replace(self, text: str) -> None:
        """In one step, so that a worker reads the old file or the new and never half of one."""
        target = self.path.resolve()
        draft = target.with_name(target.name + ".part")
        draft.touch(mode=0o600)
        if target.exists():
            _copy_rights(target, draft)
        with draft.open("w", encoding="utf-8") as file:
            file.write(text + "\n")
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)


def _copy_rights(source: Path, target: Path) -> None:
    """So that an edit by root doesn't lock the server's own user out of the file."""
    status = source.stat()
    target.chmod(status.st_mode)
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        os.chown(target, status.st_uid, status.st_gid)


def _hash(secret: str) -> str:
    # A secret has 256 random bits, so it needs neither salt nor a slow hash.
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
