"""Finding the RF2 files in zips and folders, by their header rows."""

import io
import re
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

from isal import isal_zlib

from medgraft.base.errors import MedgraftError
from medgraft.base.inputs import open_bytes, reading
from medgraft.terminology.rf2.spec import Kind

MAX_FILE_BYTES = 8 << 30
MAX_INNER_ZIP_BYTES = 2 << 30

_KINDS = {"\t".join(kind.columns).lower().encode(): kind for kind in Kind}
_RELEASE_TYPE = re.compile("snapshot|full|delta", re.IGNORECASE)

Opener = Callable[[], AbstractContextManager[IO[bytes]]]


@dataclass(frozen=True)
class _Member:
    container: str
    path: str
    """Within the container, with forward slashes."""
    size: int
    open: Opener

    def __str__(self) -> str:
        return f"{self.container}/{self.path}"


@dataclass(frozen=True)
class File(_Member):
    kind: Kind

    @property
    def release_type(self) -> str:
        """What the file's name says, or else its nearest folder: snapshot, full or delta."""
        words: list[str] = _RELEASE_TYPE.findall(self.path)
        return words[-1].lower() if words else "snapshot"


def kind_of(start: bytes) -> Kind | None:
    """The kind of file that starts so. One saved as UTF-16 is recognised too, to be refused by name."""
    header = re.split(b"[\r\n]", start.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe"))[0]
    return _KINDS.get(header.strip().lower())


@contextmanager
def open_packages(paths: Sequence[Path], *, history: bool) -> Iterator[tuple[list[File], list[str]]]:
    """The files to read, in the order of their packages, and sentences about what is passed over."""
    with ExitStack() as stack:
        files: list[File] = []
        problems = []
        for path in paths:
            members = _members(path, stack)
            found = _recognised(members)
            for inner in (member for member in members if member.path.lower().endswith(".zip")):
                # Beside unpacked files, a zip is more likely their original, or someone's export.
                if any(file.container == inner.container for file in found):
                    problems.append(f"Did not open {inner.path}; to apply it, give it with --add.")
                else:
                    found += _recognised(_inner_members(inner))
            if not found:
                raise MedgraftError(
                    f"{path} holds no SNOMED CT RF2 files; give an RF2 zip or folder, "
                    "or a release in another format as a single unzipped file."
                )
            files += _one_of_each(found, history)
        yield files, problems


def _members(path: Path, stack: ExitStack) -> list[_Member]:
    with reading(path):
        if path.is_dir():
            files = sorted(file for file in path.rglob("*") if file.is_file())
            return _visible([_loose(file, path) for file in files])
        file = stack.enter_context(path.open("rb"))
        if file.read(2) == b"PK":
            return _zip_members(zipfile.ZipFile(file), str(path))
        return [_loose(path, path.parent)]


def _loose(file: Path, folder: Path) -> _Member:
    within = file.relative_to(folder).as_posix()
    return _Member(str(folder), within, file.stat().st_size, partial(open_bytes, file))


def _visible(members: list[_Member]) -> list[_Member]:
    """Without the hidden files that macOS and editors leave behind."""
    return [m for m in members if not any(part.startswith(".") for part in PurePosixPath(m.path).parts)]


def _zip_members(archive: zipfile.ZipFile, name: str) -> list[_Member]:
    @contextmanager
    def opened(entry: zipfile.ZipInfo) -> Iterator[IO[bytes]]:
        with reading(name):
            try:
                stream = archive.open(entry)
            except RuntimeError:
                raise MedgraftError(
                    f"{name} has a password or an unusual compression; unzip it and give the folder."
                ) from None
            if entry.compress_type == zipfile.ZIP_DEFLATED:
                # ISA-L inflates twice as fast as zlib, and zipfile has no public way to choose it.
                vars(stream)["_decompressor"] = isal_zlib.decompressobj(-isal_zlib.MAX_WBITS)
            with stream:
                try:
                    yield stream
                except isal_zlib.error as error:  # type: ignore[misc]
                    raise zipfile.BadZipFile from error

    entries = sorted((entry for entry in archive.infolist() if not entry.is_dir()), key=lambda e: e.filename)
    return _visible(
        [_Member(name, e.filename.replace("\\", "/"), e.file_size, partial(opened, e)) for e in entries]
    )


def _inner_members(inner: _Member) -> list[_Member]:
    _check_size(inner, MAX_INNER_ZIP_BYTES)
    with reading(str(inner)), inner.open() as stream:
        return _zip_members(zipfile.ZipFile(io.BytesIO(stream.read())), str(inner))


def _check_size(member: _Member, limit: int) -> None:
    if member.size > limit:
        raise MedgraftError(f"{member} is larger than the limit of {limit >> 20:,} MB; check the package.")


def _recognised(members: list[_Member]) -> list[File]:
    files = []
    for member in members:
        with member.open() as stream:
            kind = kind_of(stream.read(512))
        if kind:
            _check_size(member, MAX_FILE_BYTES)
            files.append(File(**vars(member), kind=kind))
    return files


def _one_of_each(files: list[File], history: bool) -> list[File]:
    """A package holds the same content as Full, Snapshot and Delta; keep the least that is enough."""
    order = ["full", "snapshot", "delta"] if history else ["snapshot", "full", "delta"]
    forms: dict[tuple[Kind, str], list[File]] = {}
    for file in files:
        forms.setdefault((file.kind, _RELEASE_TYPE.sub("", str(file))), []).append(file)
    return [min(same, key=lambda file: order.index(file.release_type)) for same in forms.values()]
