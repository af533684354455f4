"""Model folders: a manifest with a format version, beside data files that hold no code."""

import json
import shutil
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

from medgraft.base.errors import MedgraftError
from medgraft.base.inputs import PathLike, existing, reading
from medgraft.base.outputs import atomic, check_output

MANIFEST = "medgraft.json"
# Here because `terms export`, a layer below placement, opens such a model's terminology too.
PLACEMENT_FORMAT = 2


def is_model(path: PathLike) -> bool:
    return (Path(path).expanduser() / MANIFEST).is_file()


def check_model_output(path: PathLike, *inputs: PathLike | None, kind: str | None = None) -> None:
    """Refuse to replace anything but an empty folder or an earlier model of this kind, with nothing added."""
    check_output(path, *inputs)
    folder = Path(path).expanduser()
    if not folder.exists():
        return
    own = _manifest(folder)["files"] if is_model(folder) else {}
    if not folder.is_dir() or any(name not in own for name in _files(folder)):
        raise MedgraftError(f"{path} exists and holds something other than a model; choose another name.")
    if kind and is_model(folder) and (other := _manifest(folder)["kind"]) != kind:
        raise MedgraftError(f"{path} holds a {other} model, which would be lost; choose another name.")


@contextmanager
def writing_model(path: PathLike, kind: str, format_version: int, about: Mapping[str, Any]) -> Iterator[Path]:
    """Yield a folder to fill; it appears at `path`, with its manifest, once it is whole."""
    check_model_output(path, kind=kind)
    with atomic(path) as draft:
        draft.mkdir()
        yield draft
        manifest = {"kind": kind, "format": format_version, "medgraft": version("medgraft"), **about}
        manifest["files"] = {name: _checksum(draft / name) for name in _files(draft)}
        (draft / MANIFEST).write_text(json.dumps(manifest, indent=2) + "\n", encoding="utf-8")
        for name in _files(draft):
            shutil.copymode(draft / MANIFEST, draft / name)  # safetensors writes for the owner alone


def read_manifest(path: PathLike, kind: str, format_version: int) -> dict[str, Any]:
    """The manifest of a whole model of this kind that this version can open."""
    folder = existing(path)
    if not is_model(folder):
        raise MedgraftError(f"{path} is not a model folder, as it has no {MANIFEST}; train a model first.")
    manifest = _manifest(folder)
    if manifest["kind"] != kind:
        raise MedgraftError(f"{path} holds a {manifest['kind']} model; give a {kind} model.")
    if manifest["format"] > format_version:
        raise MedgraftError(f"{path} was saved by a newer medgraft; upgrade medgraft to open it.")
    present = set(_files(folder))
    for name, checksum in manifest["files"].items():
        if name not in present or _checksum(folder / name) != checksum:
            raise MedgraftError(f"{path} is damaged ({name} is missing or changed); copy or train it again.")
    return manifest


def _manifest(folder: Path) -> dict[str, Any]:
    with reading(folder / MANIFEST):
        try:
            manifest: dict[str, Any] = json.loads((folder / MANIFEST).read_bytes())
        except ValueError:
            manifest = {}
    match manifest:
        case {"kind": str(), "format": int(), "files": dict()}:
            return manifest
    raise MedgraftError(f"{folder} is damaged ({MANIFEST} cannot be read); copy or train it again.")


def _files(folder: Path) -> list[str]:
    """The data files, without those that file managers leave behind."""
    files = (
        path for path in folder.rglob("*") if path.is_file() and path.name not in (".DS_Store", "Thumbs.db")
    )
    return sorted({path.relative_to(folder).as_posix() for path in files} - {MANIFEST})


def _checksum(path: Path) -> str:
    value = 0
    with reading(path), path.open("rb") as file:
        while block := file.read(1 << 20):
            value = zlib.crc32(block, value)
    return f"crc32:{value:08x}"
