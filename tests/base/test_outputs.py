import json

import pytest

from medgraft import MedgraftError
from medgraft.base.model_folder import MANIFEST, read_manifest, writing_model
from medgraft.base.outputs import atomic, check_output


def write_model(path, content="weights"):
    with writing_model(path, "toy", 1, {"note": content}) as folder:
        (folder / "data").write_text(content)
    return path


def test_a_failed_write_leaves_the_earlier_output_and_nothing_else(tmp_path):
    (tmp_path / "out").write_text("earlier")
    with pytest.raises(MedgraftError, match="No space"), atomic(tmp_path / "out") as draft:
        draft.write_text("half")
        raise OSError(28, "No space left on device")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("out", "earlier")]


def test_an_output_never_replaces_an_input(tmp_path):
    (tmp_path / "link").symlink_to(tmp_path / "in")
    for output in (tmp_path / "in", tmp_path / "link", tmp_path):
        with pytest.raises(MedgraftError, match="overwrite the input"):
            check_output(output, tmp_path / "in")


def test_a_model_replaces_only_a_model(tmp_path):
    folder = write_model(write_model(tmp_path / "model"), "newer")
    assert read_manifest(folder, "toy", 1)["note"] == "newer"
    (folder / "my notes.txt").write_text("mine")
    with pytest.raises(MedgraftError, match="something other than a model"):
        write_model(folder)
    assert (folder / "my notes.txt").read_text() == "mine"


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("data", "changed", "damaged"),
        (MANIFEST, "{", "damaged"),
        (MANIFEST, json.dumps({"kind": "toy", "format": 2, "files": {}}), "newer medgraft"),
        (MANIFEST, json.dumps({"kind": "other", "format": 1, "files": {}}), "give a toy model"),
    ],
)
def test_a_damaged_or_newer_model_is_refused(tmp_path, file, content, message):
    folder = write_model(tmp_path / "model")
    (folder / file).write_text(content)
    with pytest.raises(MedgraftError, match=message):
        read_manifest(folder, "toy", 1)
