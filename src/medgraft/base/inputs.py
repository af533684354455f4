"""Opening users' files, plain or gzipped, with read failures turned into one sentence."""

import gzip
import io
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, TextIO, cast
from zipfile import BadZipFile

from charset_normalizer import from_bytes

from medgraft.base.errors import MedgraftError

PathLike = str | os.PathLike[str]

_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
_BLOCK = 1 << 20


def existing(path: PathLike) -> Path:
    """The path of a file or folder that is there and, if a file, holds something."""
    found = Path(path).expanduser()
    if not found.exists():
        raise MedgraftError(f"{found} does not exist; check the path.")
    if found.is_file() and found.stat().st_size == 0:
        raise MedgraftError(f"{found} is empty; save or download it again.")
    return found


def extension(path: Path) -> str:
    """The lower-case extension that says what a file holds: `.csv` for `NOTES.CSV.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


@contextmanager
def reading(path: PathLike) -> Iterator[None]:
    """Report the ways in which reading `path` can fail as the user's to fix."""
    try:
        yield
    except (EOFError, zlib.error, gzip.BadGzipFile, BadZipFile):
        raise MedgraftError(f"{path} is cut short or damaged; download or copy it again.") from None
    except UnicodeError:
        raise MedgraftError(f"{path} is cut short or mixes text encodings; save it again as UTF-8.") from None
    except OSError as error:
        raise MedgraftError(
            f"{path} cannot be read ({error.strerror}); check the path and its permissions."
        ) from None


@contextmanager
def open_bytes(path: Path) -> Iterator[IO[bytes]]:
    """The file's content, unpacked if it is gzipped."""
    with reading(path), path.open("rb") as file:
        yield cast(IO[bytes], gzip.GzipFile(fileobj=file)) if file.peek(2)[:2] == b"\x1f\x8b" else file


def read_bytes(path: Path, limit: int) -> bytes:
    """The whole unpacked content, refused once it passes `limit` bytes."""
    content = io.BytesIO()
    with open_bytes(path) as file:
        while block := file.read(_BLOCK):
            content.write(block)
            if content.tell() > limit:
                raise MedgraftError(f"{path} holds more than the limit of {limit >> 20:,} MB; split it.")
    return content.getvalue()


def encoding_of(sample: bytes, path: PathLike) -> str:
    """The codec for text that Unicode-aware or Western Windows programs saved."""
    # Valid UTF-8 is UTF-8; left to guess, the library takes some of it for Windows text.
    if b"\0" not in sample and sample.decode(errors="ignore").encode() == sample:
        return "utf-8-sig"
    match = from_bytes(sample, cp_isolation=_ENCODINGS, preemptive_behaviour=False).best()
    if match is None:
        raise MedgraftError(f"{path} is not text in a known encoding; save it as UTF-8.")
    return "utf-8-sig" if match.encoding == "utf_8" else match.encoding


@contextmanager
def open_text(path: Path) -> Iterator[TextIO]:
    """The file as a stream of text, with its line ends untouched."""
    with open_bytes(path) as file:
        # ASCII says nothing of the encoding, so the sample is the first block that is not.
        sample = file.read(_BLOCK)
        while sample.isascii() and b"\0" not in sample and (block := file.read(_BLOCK)):
            sample = block
        if b"\0" not in sample:
            sample += file.readline(_BLOCK)  # finish a character that the block cut in two
        file.seek(0)
        yield io.TextIOWrapper(file, encoding=encoding_of(sample, path), newline="")
