import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st
from stdnum import verhoeff

from medgraft import read_terminology
from medgraft.terminology.rf2.generate import write_as_rf2, write_synthetic
from medgraft.terminology.rf2.sctid import Partition, is_sctid, make_sctids, namespace_of

VALID = "100005 100014 100022 1290023401004 10989121108 1290000001117 9940000001126 999999990989121104"


@pytest.mark.parametrize("sctid", VALID.split())
def test_the_specifications_ids_are_valid_and_no_other_check_digit_is(sctid):
    assert [digit for digit in "0123456789" if is_sctid(sctid[:-1] + digit)] == [sctid[-1]]


@pytest.mark.parametrize("text", ["", "10003", "0100005", "100005.0", "1e5", "9" * 19, "100033"])
def test_other_text_is_no_sctid(text):
    assert not is_sctid(text)


@given(
    st.lists(st.integers(100, 99_999_999), min_size=1),
    st.sampled_from(Partition),
    st.none() | st.from_regex(r"[0-9]{7}", fullmatch=True),
)
def test_made_ids_pass_an_outside_check(items, partition, namespace):
    for item, sctid in zip(items, map(str, make_sctids(items, partition, namespace)), strict=True):
        assert verhoeff.is_valid(sctid) and is_sctid(sctid, partition)
        assert sctid[:-1] == f"{item}{namespace or ''}{int(bool(namespace))}{partition.value}"
        assert namespace_of(sctid) == namespace


def test_a_terminology_written_as_rf2_reads_back_the_same(obo, tmp_path):
    original = read_terminology(obo)
    ids = write_as_rf2(original, tmp_path / "copy.zip")
    copy = read_terminology(tmp_path / "copy.zip")
    assert (len(copy), copy.problems) == (len(original), ())
    for concept in original:
        twin = copy[ids[concept.id]]
        assert (twin.name, twin.synonyms, twin.definition) == (
            concept.name,
            concept.synonyms,
            concept.definition,
        )
        assert set(twin.parents) == {ids[parent] for parent in concept.parents}
    assert copy.replacements().rows() == [(ids["T:11"], [ids["T:02"]])]


def test_the_synthetic_release_is_valid_rf2(tmp_path):
    write_synthetic(tmp_path / "synthetic.zip", scale=0.002)
    release = read_terminology(tmp_path / "synthetic.zip")
    assert (len(release), len(release.retired), release.problems) == (750, 304, ())
    assert release.ids(release.hierarchy.roots()) == ["138875005"]
    with zipfile.ZipFile(tmp_path / "synthetic.zip") as archive:
        for name in archive.namelist():
            header, *rows, end = (line.split("\t") for line in archive.read(name).decode().split("\r\n"))
            assert end == [""] and {len(row) for row in rows} == {len(header)}
            assert len({row[0] for row in rows}) == len(rows)
            assert "refsetId" in header or all(verhoeff.is_valid(row[0]) for row in rows)
