"""In each case, what stands in braces must be found, and nothing else."""

import re
import unicodedata
from pathlib import Path

import pytest

from medgraft import Deidentifier, read_notes

NAMES = [
    "SEEN BY DR. {WHITE} WITH MR {WALKER} AND HIS DAUGHTER {APRIL}.",
    "{MARGARET OKONKWO} IS A 45 YEAR OLD WOMAN.",
    "spoke with {maria gonzalez} and dr {hand}, husband {tadhg} will drive",
    "{Siobhán Ní Bhriain} came with {José Muñoz-Peña} and Dr {Łukasz van der Berg}.",
    "{JS} is a 45-year-old man. Discussed with {KT}, and with {A.B.} later.",
    "Mr {Walker}'s four-wheeled walker is new. Walker use is daily.",
    "Mrs {Hand} has a weak left hand. Hand grip is 4/5.",
    "Her daughter {Hope} and son {Will} hope she will walk.",
    "Patient: {YOUNG, Robert A}.",
    "Copy to {John Radcliffe} and {Ng Siu Ming}. Login: {jsmith}",
    "Spoke with {jane walker} and dr {hand}, then DR {WHITE} on the ward.",
    "Dr {Bell} diagnosed Bell's palsy.",
    "{Oluwafemi Adeyemi} drove. That is {A-D-E-Y-E-M-I}.",
    "I saw {Pip} today. {Norm} walks well. {Ally} has had a cold. {Gill} will teach him.",
    "Dear {Dot},\nHer partner, {Red}, does the cooking.",
    "Copied to Dr {A K Banerjee}, Dr {May} and Mrs {He} today.",
    "Name: {LE, THU TRANG}  Ward round",
    "Discussed with {OP}, then discussed with ID.",
    "send a copy to {carla mast} and doctor {khan} it has settled. {raj} to call back",
    "in with wife {deb}. coordinator is {tash} at present",
    "Re: {Hone Davies}, for review",
    "{Verity Shaw}, {12/06/1988}",
    "husband {huw} is struggling",
    "CANNULA BY {S. WRIGHT}.",
    "Seen today with {Réal Bouchard}, MD, who agreed.",
]
PLACES = [
    "Seen at {St. Mary's Hospital}, then transferred to {UCSF}.",
    "She works at {Standard Life} and lives in {Reading}.",
    "Lives at {12 Elm St, Apt 4B}, {Dayton, OH} {45402}.",
    "{27, rue des Érables}, {Moncton} {E1C 7Z3}",
    "{Flat 2, 9 Station Rd}, {Keynsham} {BS31 2BN}",
    "{Gortnagross}, {Co. Cork}, {P12 XY67}",
    "{3/17 Banksia Close}, {Warners Bay NSW} {2282}",
    "{Fakenham} {NR21 0HZ}, once under {NHS Lothian}; works for {Age UK}",
    "pt seen at {toronto general hospital} today",
    "Her drug is paid through {Sun Life}. {Anglicare} sends a cleaner. {Canada Life} has asked for news.",
    "She works for {Google} and he was seen at {Right at Home} last year.",
    "It was delivered by {EquipU}, and {VHI} have approved it.",
    "He was seen at the {Eye and Ear}, then at the {N&N}, and was stationed at {Minot AFB}.",
    "he fell at {keim lumber} and went to {citymd}. off work from {canada post} since then",
    "{Level 2, Suite 5, 18 Banksia Pde}, and {2217 1/2 Chavez Ave}, or {NW 14-73-12 W5}",
    "She is back at {Blundell's} three days a week, after a year at {UL} and a summer on {Block Island}.",
    "A carer from {Helping Hands} came, and kit was sent by {Total Care}. Paged Dr {Frost} ({4418}).",
    "Staying with friends at {2 Seatown} for now.",
    "She is a buyer for {B&Q}, once at {Cotton On}. His {Irish Life} cover goes with {WestMARC} too.",
    "{Sonoran Neurology}, {GF543 - 820 Sherbrook Street}\n{NHS Highland} MS Service",
    "Scanned at {PRP Imaging}, treated at {Therapeutic Associates}.",
    "ADMITTED TO {MUSGROVE PARK} WITH SEPSIS.",
    "edss 1.5 ({march}, in clinic)",
    "moving to {27 larch croft}, {tamworth} soon",
    "{Red River Neuroscience Institute}\n{Millgate}\n{Keighley} {BD20 6QX}",
]
NUMBERS = [
    "Ring {06 12 34 56 78}, {(416) 555-0110 x23}, {+44 20 7946 0991} or {0491 570 156}; bleep {412}.",
    "Member ID: {XJH-88213-01}, policy {W123456789}, MRN {4471}, SSN {123-45-6789}.",
    "NHS {943 476 5919}; OHIP {1234-567-890-AB}; Medicare {2953 18844 1}; PPSN {6433435FA}.",
    "Write to {a.b@example.org}, see {https://example.org/p?id=1} from {10.2.3.44}.",
    "Seen {14 March 2019}, {3/14/19}, {2019-03-14}, {14MAR2019}, in {May}, on {3/14} and at {Christmas}.",
    "Dictated {February twentieth 2020}, for {mid-April} or on {the 9th}.",
    "Ill since {Paddy's Day}; dosed {8/8}-{8/12}; restart after {6/15}. Quote no. {20-4471}.",
    "Her father died in {March} at {96}.",
    "A {92}-year-old, born in {1931}. Her mother died at {101}; her husband is 89.",
]
KEPT = [
    "MS, EDSS 6.5. Power 4/5, acuity 20/40 and 6/18, MoCA 26/30, pain 7/10, review in 3/12.",
    "Echo shows LA enlargement and mild MR. May need a stent. She is 24 2/7 weeks.",
    "Glasgow Coma Scale 15, Berg Balance Scale 41, Modified Ashworth 2, McDonald 2017 criteria.",
    "History of Parkinson's, Crohn's disease, Graves' disease, Lyme and Epstein-Barr virus.",
    "Babinski and Hoffmann present; Lhermitte's and Uhthoff's; Dawson's fingers; Foley in place.",
    "Medications: Ocrevus, Tysabri, Losartan, Fish Oil, St John's Wort, Qulipta, vitamin D 50000 IU.",
    "Walks 500-1000 m, or 100 metres with one stick. Timed 25 Foot Walk 7.2 s; T25FW 6 s. Onset 2009.",
    "BP 120/80, pulse is 96, T 98.6F, platelets 245000, C5/6 and L4-5 discs, trial NCT01247324.",
    "Numb in the 4th and 5th fingers. Referred to Occupational Therapy and the Pain Clinic.",
    "MR BRAIN SHOWS MS. WILL START STEROIDS. WALKS WITH WALKER. WHITE COUNT NORMAL.",
    "frank haematuria, nurse drew bloods, temp rose, hope to wean, white matter lesions",
    "Fugl-Meyer Assessment 40, Ottawa ankle rules, Marcus Gunn, Wong-Baker FACES, St. Jude valve.",
    "Amb 60 ft with RW and CGA. Uses her SPC at home and FWW outside. Exam today: Saccadic pursuit.",
    "She was seen by Occupational Therapy and by Internal Medicine, and suffers from Optic Neuritis.",
    "The dose of radiation will remain at 45 Gy.",
    "Exam: A&O. VA 20/20.",
    "Dorsiflexion is normal. Left eye: no tears, and RPE changes in the macula. I'm also ordering a scan.",
    "Review after 6/12. Power went from 3/5 to 4/5. He was seen at the Eye Clinic and at A&E.",
    "FIGO stage IIa. Stage IIb\nType IIb fibres; factor VIIa and Xa. Mrs {Iva Brown} has stage IVa.",
    "An African American woman from Texas who grew up in Canada.",
]


def marked(text, **options):
    spans = Deidentifier(**options).deidentify_text(text, patient_id="P1").spans
    for span in reversed(spans):
        text = f"{text[: span.start]}{{{text[span.start : span.end]}}}{text[span.end :]}"
    return text


def bare(case):
    return re.sub("[{}]", "", case)


@pytest.mark.parametrize("case", NAMES + PLACES + NUMBERS + KEPT)
def test_rules_alone(case):
    assert marked(bare(case)) == case


@pytest.mark.parametrize(
    "change",
    [
        lambda text: unicodedata.normalize("NFD", text),
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace(" ", "\u00a0").replace("'", "’").replace("-", "\u2011"),
        lambda text: text.replace("Mu", "Mu\u00ad"),
    ],
)
def test_the_way_text_is_stored_changes_nothing(change):
    case = change("Dr {Zoë O'Muñoz-André}\nTel {416-555-0110}\nShe saw {René} on {3 May}.")
    assert marked(bare(case)) == case


def test_a_hard_line_break_hides_nothing():
    case = "She was brought in by ambulance on the night of the fall to {Lesser\nSlave Hospital} for a scan."
    assert marked(bare(case)) == case


def test_identifiers_are_found_across_the_blocks_of_a_long_note():
    line = "Walks well. Dr {Ann Okafor} rang {416-555-0110} on {3 May 2020}. "
    assert marked(bare(line) * 2000) == line * 2000


@pytest.mark.parametrize(
    "case",
    [
        "{Bill} reports less pain, and the bill is paid. {Will} agrees that he will rest.",
        "{hand}, {william} has a numb hand. {WH} walks; {W.H.} rests.",
        "saw {wiliam} and {zoe} re chart {12 34 5}, now at {quarry bank}",
        "His Left Hand is weak.",
    ],
)
def test_the_roster_finds_what_no_rule_could(tmp_path, case):
    roster = tmp_path / "roster.csv"
    roster.write_text(
        "Patient ID;Forename;Surname;MRN;Spouse;Address\nP1;William;Hand;0012345;Zoë;Quarry Bank\n"
    )
    assert marked(bare(case), roster=roster) == case


def test_the_roster_is_searched_by_name_when_ids_do_not_match(tmp_path):
    roster = tmp_path / "roster.csv"
    roster.write_text('id,name\nother,"Stone, Summer"\n')
    assert marked("summer stone has a kidney stone", roster=roster) == "{summer stone} has a kidney stone"


def test_a_name_found_once_goes_from_all_of_that_patients_notes():
    texts = [("a", "Rich in good spirits."), ("a", "Her husband Rich came."), ("b", "Rich in fibre.")]
    notes = read_notes([{"patient_id": patient, "text": text} for patient, text in texts])
    result = Deidentifier(style="tags").deidentify(notes)
    assert [note.text for note in result] == [
        "[NAME] in good spirits.",
        "Her husband [NAME] came.",
        texts[2][1],
    ]


def test_letters_from_four_countries_keep_their_figures():
    result = Deidentifier().evaluate(read_notes(Path(__file__).with_name("letters.jsonl"), fields="spans"))
    assert result.recall >= 0.95
    assert result.precision >= 0.95


def test_zero_bytes_between_the_letters_hide_nothing():
    text = "\0".join("Seen by Dr Zelda Quixworth.\r\nTel 416-555-0110")
    assert marked(text).replace("\0", "") == "Seen by Dr {Zelda Quixworth}.\r\nTel {416-555-0110}"
