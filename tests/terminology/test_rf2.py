import io
import zipfile
from datetime import date

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from medgraft import read_terminology
from medgraft.terminology.rf2 import packages, rows


def parents(terminology, id):
    return {int(parent) for parent in terminology[str(id)].parents}


def changed(files, word, change):
    """The files, with the one whose name has `word` in it changed."""
    assert sum(word in name for name in files) == 1
    return {name: change(content) if word in name else content for name, content in files.items()}


def test_a_snapshot_gives_names_hierarchy_and_retired_concepts(rf2):
    release = read_terminology(rf2.zip())
    anemia = release[str(rf2.ANEMIA)]
    assert (len(release), release.is_a, release.problems) == (5, 4, ())
    assert (anemia.name, anemia.synonyms, anemia.definition) == ("Anemia", ("Anaemia",), "Too few red cells.")
    assert (anemia.semantic_tag, anemia.primitive, anemia.parents) == ("disorder", False, (str(rf2.DISEASE),))
    assert release[str(rf2.PROCEDURE)].semantic_tag == "regime/therapy"
    assert release.retired.select("name", "replaced_by").rows() == [("Thin blood", [str(rf2.ANEMIA)])]
    assert (release.release.version, release.release.dialect) == ("2023-01-31", str(rf2.US))


def test_root_takes_an_id_a_name_or_a_fully_specified_name(rf2):
    for root in (str(rf2.DISEASE), "disease", "Disease (disorder)"):
        assert read_terminology(rf2.zip(), root=root).table["name"].to_list() == ["Disease", "Anemia"]


@pytest.mark.parametrize(
    "save",
    [
        lambda name, content: (f"download/extra/{name}", content),
        lambda name, content: (name.replace("LanguageSnapshot", "LanguageMONOSnapshot-en_GB"), content),
        lambda name, content: (f"{abs(hash(name))}.tsv", content),
        lambda name, content: (name.replace("/", "\\"), content),
        lambda name, content: (name, content.replace(b"\r\n", b"\n")),
        lambda name, content: (name, b"\xef\xbb\xbf" + content),
        lambda name, content: (name, content.rstrip()),
        lambda name, content: (name, content.replace(b"\r\n", b"\r\n\r\n")),
    ],
    ids=[
        "nested",
        "national names",
        "any names",
        "backslashes",
        "LF",
        "BOM",
        "no last line end",
        "blank lines",
    ],
)
def test_files_are_known_by_their_headers_however_they_are_saved(rf2, write, tmp_path, save):
    expected = read_terminology(rf2.zip()).to_frame()
    files = dict(save(*file) for file in rf2.files().items())
    files |= {"Readme_en.txt": b"id\tnotes\r\n", "__MACOSX/._sct2_Concept_Snapshot.txt": b"\0\5\x16\7"}
    for name, content in files.items():
        write(f"release [1]*/{name}", content)
    assert read_terminology(rf2.zip(files)).to_frame().equals(expected)
    assert read_terminology(tmp_path / "release [1]*").to_frame().equals(expected)


def test_rows_that_span_blocks_are_whole(rf2, monkeypatch):
    expected = read_terminology(rf2.zip()).to_frame()
    monkeypatch.setattr(rows, "BLOCK_BYTES", 160)
    assert read_terminology(rf2.zip()).to_frame().equals(expected)


def test_terms_are_not_quoted_and_can_be_long(rf2):
    terms = ['"Pins and needles', '"Pale" look', "x" * 3000, "NA", "12345", "#1 Sjögren’s"]
    for term in terms:
        rf2.term(rf2.FINDING, term)
    rf2.term(rf2.FINDING, "NA")
    assert read_terminology(rf2.zip())[str(rf2.FINDING)].synonyms == tuple(terms)


def test_the_semantic_tag_is_the_last_parenthesis_and_ids_keep_18_digits(rf2):
    rf2.concept(999999990989121104, "Thing (left) side", rf2.ROOT, tag="body structure")
    assert read_terminology(rf2.zip())["999999990989121104"].semantic_tag == "body structure"


def test_only_active_inferred_is_a_counts_and_each_edge_once(rf2):
    rf2.link(rf2.ANEMIA, rf2.DISEASE)
    rf2.link(rf2.ANEMIA, rf2.DISEASE, active=0)
    rf2.link(rf2.ANEMIA, rf2.ROOT, active=0)
    rf2.link(rf2.ANEMIA, rf2.PROCEDURE, type=rf2.FINDING)
    rf2.link(rf2.ANEMIA, rf2.FINDING, kind=rf2.STATED)
    rf2.axiom(rf2.ANEMIA, f"SubClassOf(:{rf2.ANEMIA} :{rf2.FINDING})")
    rf2.row("RelationshipConcreteValues", rf2.ANEMIA, "#500", 1, rf2.IS_A, rf2.INFERRED, 900000000000451002)
    release = read_terminology(rf2.zip())
    assert (parents(release, rf2.ANEMIA), release.is_a) == ({rf2.DISEASE}, 4)


def test_the_preferred_term_needs_an_active_description_and_an_active_language_row(rf2):
    id = rf2.sctid(2000)
    rf2.concept(id, "Merely acceptable", rf2.ROOT, dialects=[])
    rf2.row("Language", rf2.US, rf2.term(id, "Once preferred"), rf2.PREFERRED, active=0)
    rf2.term(id, "Withdrawn", rf2.US, active=0)
    rf2.term(id, "Now preferred", rf2.US)
    concept = read_terminology(rf2.zip())[str(id)]
    assert (concept.name, concept.synonyms) == ("Now preferred", ("Merely acceptable", "Once preferred"))


def test_without_a_language_refset_the_name_is_the_full_name_without_its_tag(rf2):
    release = read_terminology(rf2.zip(changed(rf2.files(), "_Language", lambda content: b"")))
    assert (release[str(rf2.ANEMIA)].name, release[str(rf2.ANEMIA)].synonyms) == ("Anemia", ("Anaemia",))
    assert "no language refset" in release.problems[0]


@pytest.mark.parametrize(
    "choice",
    [{"dialect": "GB"}, {"dialect": "en-gb"}, {"dialect": "900000000000508004"}, {"language": "en-GB"}],
)
def test_a_dialect_changes_the_preferred_term(rf2, choice):
    anemia = read_terminology(rf2.zip(), **choice)[str(rf2.ANEMIA)]
    assert (anemia.name, anemia.synonyms) == ("Anaemia", ("Anemia",))


def test_a_translation_falls_back_to_english(rf2, refusal):
    swedish, refset = rf2.another("SE", 20230531), rf2.sctid(4601, "10", "1000052")
    swedish.term(rf2.ANEMIA, "blodbrist", language="sv")
    swedish.term(rf2.ANEMIA, "anemi", refset, language="sv")
    base, add = rf2.zip(), [swedish.zip()]
    assert read_terminology(base, add=add)[str(rf2.ANEMIA)].synonyms == ("Anaemia",)
    for choice in ({"language": "SV"}, {"dialect": str(refset)}):
        release = read_terminology(base, add=add, **choice)
        assert (release[str(rf2.ANEMIA)].name, release[str(rf2.ANEMIA)].synonyms) == ("anemi", ("blodbrist",))
        assert release[str(rf2.DISEASE)].name == "Disease"
        assert (release.release.language, release.release.add) == ("sv", ("SE.zip",))
    assert "choose en" in refusal(read_terminology, base, language="sv")
    assert "US" in refusal(read_terminology, base, dialect="AU")
    assert "drop one" in refusal(read_terminology, base, add=add, language="sv", dialect="US")
    assert "no Concept file" in refusal(read_terminology, add[0])


def test_several_dialects_apply_in_order(rf2):
    refset = rf2.sctid(7, "10", "1000000")
    rf2.term(rf2.DISEASE, "Illness", refset)
    release = read_terminology(rf2.zip(), dialect=f"{refset},GB")
    assert [release[str(id)].name for id in (rf2.DISEASE, rf2.ANEMIA)] == ["Illness", "Anaemia"]


@pytest.mark.parametrize("release_type", ["Snapshot", "Delta"])
def test_the_latest_row_of_all_packages_wins_and_only_then_active_counts(rf2, release_type):
    link, term = rf2.link(rf2.ANEMIA, rf2.FINDING), rf2.term(rf2.ANEMIA, "Chlorosis")
    later, new = rf2.another("EXT", 20230301), rf2.sctid(1, "10", "1000123")
    later.concept(new, "Local anemia", rf2.ANEMIA)
    later.row("Concept", rf2.PRIMITIVE, id=rf2.PROCEDURE, active=0)
    later.link(rf2.ANEMIA, rf2.FINDING, id=link, active=0)
    later.term(rf2.ANEMIA, "Chlorosis", id=term, active=0)
    later.row("Concept", rf2.PRIMITIVE, id=rf2.DISEASE, active=0, time=20200131)
    extension = later.files(release_type)
    separate = [rf2.zip(), later.zip(extension)]
    inner = {path.name: path.read_bytes() for path in separate}
    for first, *add in (
        separate,
        separate[::-1],
        [rf2.another("both", 0).zip(rf2.files() | extension)],
        [rf2.another("zips", 0).zip(inner)],
    ):
        release = read_terminology(first, add=add)
        assert str(rf2.PROCEDURE) not in release and str(rf2.DISEASE) in release
        assert (parents(release, new), parents(release, rf2.ANEMIA)) == ({rf2.ANEMIA}, {rf2.DISEASE})
        assert release[str(rf2.ANEMIA)].synonyms == ("Anaemia",)


def test_an_unreleased_row_is_the_newest(rf2):
    draft = rf2.another("draft", "")
    draft.row("Concept", rf2.PRIMITIVE, id=rf2.OLD)
    draft.link(rf2.OLD, rf2.DISEASE)
    release = read_terminology(draft.zip(draft.files("Delta")), add=rf2.zip())
    assert (release[str(rf2.OLD)].name, release.release.version) == ("Thin blood", "2023-01-31")


def test_extension_files_can_be_empty(rf2):
    empty = rf2.another("EXT", 0)
    assert len(read_terminology(rf2.zip(), add=[empty.zip(empty.files() | {"sct2_Concept.txt": b""})])) == 5


def test_a_zip_beside_unpacked_files_is_reported_and_not_applied(rf2):
    draft = rf2.another("draft", "")
    draft.concept(rf2.sctid(2000), "Draft", rf2.ROOT)
    release = read_terminology(rf2.zip(rf2.files() | {"draft.zip": draft.zip().read_bytes()}))
    assert len(release) == 5 and "draft.zip" in release.problems[0]


def test_an_extension_alone_names_the_package_that_is_missing(rf2):
    extension = rf2.another("EXT", 20230301)
    extension.concept(rf2.sctid(1, "10", "1000123"), "Local anemia", rf2.ANEMIA)
    assert "give the International Edition as" in read_terminology(extension.zip()).problems[0]
    extension.link(rf2.sctid(1, "10", "1000123"), rf2.sctid(1, "10", "1000036"))
    assert "namespace 1000036" in read_terminology(extension.zip()).problems[0]
    extension.row("ModuleDependency", 900000000000534007, rf2.CORE, 20230301, 20230131)
    assert "International Edition of 2023-01-31" in read_terminology(extension.zip()).problems[0]


def test_full_gives_any_earlier_snapshot(rf2, refusal):
    snapshot, new = rf2.files(), rf2.sctid(2000)
    earlier = read_terminology(rf2.zip()).to_frame()
    rf2.time = 20240131
    rf2.concept(new, "Newer", rf2.DISEASE)
    rf2.row("Concept", rf2.PRIMITIVE, id=rf2.PROCEDURE, active=0)
    rf2.row("Concept", rf2.PRIMITIVE, id=rf2.ANEMIA, active=0, time="")
    full = rf2.zip(rf2.files("Full"))
    for day in ("2023-01-31", "20231231", date(2024, 1, 30)):
        assert read_terminology(full, as_of=day).to_frame().equals(earlier)
    then = read_terminology(full, as_of="2024-01-31")
    assert set(then.table["name"]) == {"Top", "Finding", "Disease", "Anemia", "Newer"}
    assert then.release.as_of == "2024-01-31"
    assert str(rf2.ANEMIA) not in read_terminology(full)
    assert "later date" in refusal(read_terminology, full, as_of="2001-01-01")
    assert "YYYY-MM-DD" in refusal(read_terminology, full, as_of="01/02/2024")

    # With both in a package, Full is read only for a date.
    both = rf2.zip(rf2.files("Full") | snapshot)
    assert str(new) not in read_terminology(both)
    assert str(new) in read_terminology(both, as_of="2024-06-01")


def test_a_snapshot_cannot_show_an_earlier_date(rf2, refusal):
    assert "Full files" in refusal(read_terminology, rf2.zip(), as_of="2022-01-01")
    assert len(read_terminology(rf2.zip(), as_of="2023-01-31")) == 5


@given(
    st.lists(st.tuples(st.integers(0, 6), st.sampled_from([1, 2, 3, rows.UNRELEASED]))),
    st.sampled_from([None, 1, 2]),
)
def test_current_rows_match_a_plain_replay(versions, as_of):
    numbered = [(id, time, number) for number, (id, time) in enumerate(versions)]
    replayed = {
        row[0]: row for row in sorted(numbered, key=lambda row: row[1]) if row[1] <= (as_of or row[1])
    }
    frame = pl.DataFrame(numbered, {"id": pl.Int64, "time": pl.Int32, "number": pl.Int64}, orient="row")
    assert sorted(rows.current(frame, as_of).rows()) == sorted(replayed.values())


@pytest.mark.parametrize(
    ("axiom", "expected"),
    [
        ("SubClassOf(:{new} :{a})", "a"),
        ("SubClassOf(:{new} ObjectIntersectionOf(:{a} :{b}))", "ab"),
        ("EquivalentClasses(:{new} ObjectIntersectionOf(:{a} ObjectSomeValuesFrom(:{b} :{b})))", "a"),
        ('SubClassOf(:{new} ObjectIntersectionOf(:{a} DataHasValue(:{b} "1)"^^xsd:string)))', "a"),
        ("SubObjectPropertyOf(:{new} <http://snomed.info/id/{b}>)", "b"),
        ("SubClassOf(ObjectIntersectionOf(:{a} ObjectSomeValuesFrom(:{b} :{b})) :{new})", ""),
        ("SubClassOf(:{new} :{a}", ""),
    ],
)
def test_an_unclassified_concept_takes_the_named_parents_of_its_axiom(rf2, axiom, expected):
    ids = {"new": rf2.sctid(2000), "a": rf2.ANEMIA, "b": rf2.PROCEDURE}
    rf2.concept(ids["new"], "Unclassified")
    rf2.axiom(rf2.ROOT, "Prefix(:=<http://snomed.info/id/>)")
    rf2.axiom(ids["new"], axiom.format(**ids))
    rf2.axiom(ids["new"], f"SubClassOf(:{ids['new']} :{rf2.FINDING})", active=0)
    rf2.axiom(rf2.ANEMIA, f"SubClassOf(:{rf2.ANEMIA} :{rf2.FINDING})")
    release = read_terminology(rf2.zip())
    assert parents(release, ids["new"]) == {ids[letter] for letter in expected}
    assert parents(release, rf2.ANEMIA) == {rf2.DISEASE}


def test_before_axioms_an_unclassified_concept_takes_its_stated_relationships(rf2):
    rf2.concept(rf2.sctid(2000), "Unclassified")
    rf2.link(rf2.sctid(2000), rf2.ANEMIA, kind=rf2.STATED)
    assert parents(read_terminology(rf2.zip()), rf2.sctid(2000)) == {rf2.ANEMIA}


def test_primitive_ancestors_are_the_nearest_ones(rf2, obo):
    both = rf2.sctid(2000)
    rf2.concept(both, "Defined twice over", rf2.ANEMIA, rf2.FINDING, status=rf2.DEFINED)
    release = read_terminology(rf2.zip())
    assert release.primitive_ancestors([str(both)]) == [str(rf2.DISEASE)]
    assert release.primitive_ancestors([str(both), str(rf2.PROCEDURE)]) == [
        str(rf2.DISEASE),
        str(rf2.PROCEDURE),
    ]
    assert release.primitive_ancestors([]) == read_terminology(obo).primitive_ancestors(["T:04"]) == []


@pytest.mark.parametrize(
    ("file", "damage", "expected"),
    [
        ("_Description_", lambda content: content[:-30], "cut short"),
        ("_Relationship_", lambda content: content[:-5], "cut short"),
        ("_Concept_", lambda content: content.replace(b"1001000", b"1.001E+06"), "line 4: id is '1.001E+06'"),
        ("_Concept_", lambda content: content.replace(b"20230131", b"31/01/2023"), "line 2: effectiveTime"),
        ("_Concept_", lambda content: content.replace(b"1001000\t", b"\t"), "line 4: id is ''"),
        (
            "_Description_",
            lambda content: content.replace(b"Top\t", b"T\top\t"),
            "line 3: there are 10 cells",
        ),
        ("_Description_", lambda content: content.replace(b"\tTop\t", b"\tT\r\nop\t"), "line 3: there are 8"),
        (
            "_Description_",
            lambda content: content.replace(b"Top\t", b"T\xf6p\t"),
            "line 3: the text is not UTF-8",
        ),
        ("_Description_", lambda content: content.decode().encode("utf-16"), "UTF-8"),
        ("_Description_", lambda content: b"", "no Description file"),
        ("_Concept_", lambda content: b"", "no Concept file"),
        ("_Relationship_", lambda content: b"", "no Relationship file"),
    ],
)
def test_a_damaged_file_is_named_with_its_line(rf2, refusal, file, damage, expected):
    assert expected in refusal(read_terminology, rf2.zip(changed(rf2.files(), file, damage)))


def test_a_damaged_zip_is_refused(rf2, write, refusal):
    whole = rf2.zip().read_bytes()
    assert "cut short" in refusal(read_terminology, write("cut.zip", whole[: len(whole) // 2]))
    entry = zipfile.ZipFile(io.BytesIO(whole)).infolist()[1]
    start = entry.header_offset + 30 + len(entry.filename)
    for offset in (0, entry.compress_size - 20):
        flipped = whole[: start + offset] + b"\xff" * 8 + whole[start + offset + 8 :]
        assert "flipped.zip" in refusal(read_terminology, write("flipped.zip", flipped))


def test_other_zips_folders_and_single_files_are_refused(rf2, write, refusal, monkeypatch, obo):
    assert "no SNOMED CT RF2" in refusal(read_terminology, rf2.zip({"hp.obo": obo.read_bytes()}))
    assert "no SNOMED CT RF2" in refusal(read_terminology, write("folder/notes.txt", "hello").parent)
    assert "whole zip" in refusal(read_terminology, write("one.txt", next(iter(rf2.files().values()))))
    assert "does not exist" in refusal(read_terminology, rf2.zip(), add=["missing.zip"])
    assert "no SNOMED CT RF2" in refusal(read_terminology, rf2.zip(), add=[obo])
    monkeypatch.setattr(packages, "MAX_FILE_BYTES", 100)
    assert "limit" in refusal(read_terminology, rf2.zip())
