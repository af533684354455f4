"""The secret behind pseudonyms, surrogates and date shifts."""

import hmac
import json
import logging
import os
import secrets
import tempfile
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from platformdirs import user_data_path

from medgraft.base.errors import MedgraftError
from medgraft.base.inputs import PathLike, reading

FORMAT = 1
_SECRET_BYTES = 32

log = logging.getLogger(__name__)


def key_path(path: PathLike | None) -> Path:
    return Path(path).expanduser() if path else user_data_path("medgraft", appauthor=False) / "deid.key"


@dataclass(frozen=True)
class Key:
    secret: bytes = field(repr=False)

    @classmethod
    def open(cls, path: Path) -> "Key":
        """Read the key, creating it first if there is none."""
        if not path.exists():
            _create(path)
        with reading(path), path.open("rb") as file:
            content = file.read(4096)
        if os.name == "posix" and path.stat().st_mode & 0o077:
            log.warning("Others can read the key %s; run chmod 600 on it.", path)
        with suppress(ValueError):
            match json.loads(content):
                case {"format": int(version)} if version > FORMAT:
                    raise MedgraftError(f"The key {path} was made by a newer medgraft; upgrade medgraft.")
                case {"format": int(), "secret": str(secret)} if len(secret) == 2 * _SECRET_BYTES:
                    return cls(bytes.fromhex(secret))
        raise MedgraftError(f"{path} is damaged or not a medgraft key; restore it, or name a new file.")

    def number(self, *parts: str) -> int:
        """256 bits that depend on the parts, and that nobody can predict without the key."""
        return int.from_bytes(hmac.digest(self.secret, json.dumps(parts).encode(), "sha256"))

    def pseudonym(self, kind: str, identifier: str) -> str:
        """80 bits after a letter, which keeps a spreadsheet from reading them as a number."""
        return f"{kind[0].upper()}{self.number(kind, identifier) >> 176:020x}"


def _create(path: Path) -> None:
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        # A temporary file is its owner's alone, and a link never replaces the key of a run beside this one.
        with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft, suppress(FileExistsError):
            json.dump({"format": FORMAT, "secret": secrets.token_hex(_SECRET_BYTES)}, draft)
            draft.flush()
            os.fsync(draft.fileno())
            os.link(draft.name, path)
            log.info("Created the key %s. Keep it, and never share it with the output.", path)
    except OSError as error:
        raise MedgraftError(
            f"The key {path} cannot be created ({error.strerror}); choose another with --key."
        ) from None
