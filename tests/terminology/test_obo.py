import pytest

from medgraft import read_terminology


@pytest.fixture
def read(write):
    def read(clauses, header=""):
        text = f"format-version: 1.2\n{header}\n[Term]\nid: T:1\nname: Top\n\n[Term]\nid: T:2\n{clauses}"
        return read_terminology(write("t.obo", text))

    return read


@pytest.mark.parametrize(
    ("header", "clauses"),
    [
        ("", 'def: "Low." [PMID: 33093664]\nis_a: T:1'),
        ("", 'def: "Low." [url:http\\://example.org]\nxref: a\\:b c\nis_a: T:1'),
        ("", 'synonym: "Low" EXACT undeclared []\nis_a: T:1'),
        ("", "is_a: T:1! Top"),
        ("! a comment\n!another\n", "is_a: T:1"),
        ("date: 2024-13-45 later\n", "creation_date: yesterday\nis_a: T:1"),
        ("default-namespace: two words\n", "namespace: two words\nis_a: T:1"),
        ("", 'is_a: T:1 {source="a}b", is_inferred="true"} ! Top'),
        ("", "  is_a :\tT:1  \nis_obsolete: false\nrelationship: part_of T:3"),
        ("", "is_a: T:1\n\n[Typedef]\nid: r\nname: r\nis_a: s\n\n[Instance]\nid: T:7\nname: i"),
    ],
)
def test_what_real_releases_get_wrong_does_not_matter(read, header, clauses):
    release = read(f"name: Child\n{clauses}\n", header)
    assert (len(release), release["T:2"].parents, release.problems) == (2, ("T:1",), ())


@pytest.mark.parametrize(
    ("written", "name"),
    [
        ("Child ! a comment", "Child"),
        ('Child {source="x"}', "Child"),
        ("2-{[(a)b]c}d: e", "2-{[(a)b]c}d: e"),
        (r"Wow\! \"a\" \\n", r'Wow! "a" \n'),
    ],
)
def test_names_lose_comments_and_qualifiers_only(read, written, name):
    assert read(f"name: {written}\n")["T:2"].name == name


def test_synonyms_are_sorted_by_scope_and_quoted_text_is_kept_whole(read):
    release = read(
        'name: Child\ndef: "A \\"b\\" ! {c}\\nd" []\nsynonym: "a" EXACT []\nsynonym: "EXACT" BROAD []\n'
        'exact_synonym: "c" []\nsynonym: "d" []\n'
    )
    assert release["T:2"].definition == 'A "b" ! {c} d'
    assert release.table.select("synonyms", "related_synonyms").row(1) == (["a", "c"], ["EXACT", "d"])


def test_skipped_lines_and_terms_are_counted(read):
    release = read(
        "name: Child\nno colon here\nsynonym: unquoted\nis_a: X:9\n\n[Term]\nname: x\n\n[Term]\nid: T:3\n"
    )
    assert len(release) == 2
    for expected in (
        "2 lines that could not be read, the first at line 10",
        "no id",
        "no name",
        "T:2 to X:9",
    ):
        assert expected in " ".join(release.problems)


def test_stanzas_with_one_id_merge(read):
    assert read("name: Child\n\n[Term]\nid: T:2\nis_a: T:1\n")["T:2"].parents == ("T:1",)
    assert "T:2" not in read("name: Child\nis_obsolete: false\n\n[Term]\nid: T:2\nis_obsolete: true\n")


@pytest.mark.parametrize(
    "ending", ["", "nam", 'name: Child\ndef: "Lo', "name: Child\nis_a:", "name: Child\nis_a: T:"]
)
def test_a_file_that_stops_in_a_line_is_refused(read, refusal, ending):
    assert "cut short" in refusal(read, ending or "\n[Term]\nid: T:3")


def test_a_cut_shows_in_the_parents_that_it_lost(read, refusal):
    clauses = "name: Child\n" + "".join(f"is_a: X:{number}\n" for number in range(10))
    assert len(read(clauses)) == 2
    assert "cut short" in refusal(read, clauses + "xref: A")
    assert "may be cut short" in read("name: Chi").problems[0]


def test_a_logical_definition_is_not_an_asserted_parent(read):
    release = read("name: Child\nintersection_of: T:1 ! Top\nintersection_of: part_of T:1\n")
    assert release.is_a == 0 and "1 concept with a logical definition" in release.problems[0]
