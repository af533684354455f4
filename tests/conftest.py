import string
import sys
from dataclasses import dataclass

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def private_folders(tmp_path_factory, monkeypatch):
    """Keep the tests out of the user's own cache and settings."""
    for variable in ("MEDGRAFT_CACHE", "XDG_CONFIG_HOME", "XDG_DATA_HOME"):
        monkeypatch.setenv(variable, str(tmp_path_factory.mktemp("home")))


@dataclass
class Outcome:
    status: int
    out: str
    err: str


@pytest.fixture
def run(monkeypatch, capsys):
    """Run the command line in this process: `run("terms", "info", path)`."""
    from medgraft.cli import main

    def invoke(*arguments):
        capsys.readouterr()
        monkeypatch.setattr(sys, "argv", ["medgraft", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            main()
        return Outcome(stopped.value.code or 0, *capsys.readouterr())

    return invoke


SITES = [
    "kidney",
    "liver",
    "lung",
    "heart",
    "skin",
    "bone",
    "brain",
    "stomach",
    "bladder",
    "spleen",
    "eye",
    "ear",
]
LESIONS = ["cyst", "tumour", "inflammation", "infection", "injury", "ulcer", "abscess", "fibrosis"]


def toy_terms():
    """An invented terminology whose names follow its hierarchy, as (name, parents' names) pairs."""
    terms = [("disorder", [])]
    terms += [(f"{site} disorder", ["disorder"]) for site in SITES]
    for row, site in enumerate(SITES):
        for column, lesion in enumerate(LESIONS):
            name = f"{site} {lesion}"
            terms.append((name, [f"{site} disorder"]))
            if (row + column) % 3 == 0:
                terms += [(f"{course} {name}", [name]) for course in ("acute", "chronic")]
            if (row + column) % 6 == 0:
                terms += [(f"chronic {name} type {number}", [f"chronic {name}"]) for number in (1, 2)]
    return terms


def write_toy_obo(path, leave_out=()):
    ids = {name: f"T:{number:04}" for number, (name, _) in enumerate(toy_terms())}
    lines = ["format-version: 1.4", f"data-version: {path.stem}"]
    for name, parents in toy_terms():
        if name not in leave_out:
            lines += ["", "[Term]", f"id: {ids[name]}", f"name: {name}"]
            lines += [f"is_a: {ids[parent]}" for parent in parents]
            if parents and name.count(" ") == 1:
                site, lesion = name.split()
                lines += [f'def: "A {parents[0]} that shows as {lesion}." []']
                lines += [f'synonym: "{lesion} affecting {site}" EXACT []']
    lines += ["", "[Term]", "id: T:9000", "name: obsolete renal boil", "is_obsolete: true"]
    lines += [f"replaced_by: {ids['kidney abscess']}", ""]
    lines += ["[Term]", "id: T:9001", "name: obsolete dropsy", "is_obsolete: true", ""]
    path.write_text("\n".join(lines))
    return path


@pytest.fixture(scope="session")
def toy_releases(tmp_path_factory):
    """An older release, and a newer one with a few more concepts."""
    folder = tmp_path_factory.mktemp("releases")
    added = ["liver cyst", "heart ulcer", "skin tumour", "bone infection", "eye injury"]
    added += ["acute heart cyst", "chronic heart cyst"]
    added += ["spleen cyst", "acute spleen cyst", "chronic spleen cyst"]
    return write_toy_obo(folder / "old.obo", added), write_toy_obo(folder / "new.obo")


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory):
    """A real BERT folder, small and untrained, so that no test needs a download."""
    import torch
    from transformers import BertConfig, BertModel, BertTokenizer

    folder = tmp_path_factory.mktemp("encoder")
    letters = string.ascii_lowercase + string.digits
    words = sorted({word for name, _ in toy_terms() for word in name.split()} - set(letters))
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters, *(f"##{x}" for x in letters), *words]
    BertTokenizer(vocab={token: number for number, token in enumerate(tokens)}).save_pretrained(folder)
    torch.manual_seed(0)
    shape = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 64}
    BertModel(BertConfig(vocab_size=len(tokens), max_position_embeddings=64, **shape)).save_pretrained(folder)
    return folder


@pytest.fixture(scope="session")
def placer(toy_releases, tiny_encoder):
    import medgraft

    return medgraft.Placer.fit(medgraft.read_terminology(toy_releases[0]), encoder=tiny_encoder)


@pytest.fixture(scope="session")
def model(placer, tmp_path_factory):
    folder = tmp_path_factory.mktemp("models") / "toy"
    placer.save(folder)
    return folder
