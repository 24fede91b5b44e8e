"""conch-assert on invented records, and a site's own rules."""

import json

import pytest


def record(sentence, text="gout", **fields):
    start = sentence.index(text)
    place = {"doc": "n", "start": start, "end": start + len(text), "text": text}
    return json.dumps({**place, "sentence": sentence, "sentence_start": 0, **fields}) + "\n"


def assertions(sh, rules, *records):
    sh.write("rules.tsv", rules)
    return [span["assertion"] for span in sh.records("conch-assert --rules rules.tsv", "".join(records))]


def test_empty_input_gives_no_records(sh):
    assert sh("conch-assert").stdout == ""


def test_a_minimal_record_keeps_its_fields_and_gains_four(sh):
    span = {"doc": "n", "start": 3, "end": 7, "text": "gout", "ward": 4}
    added = {"assertion": "present", "historical": False, "status": None, "cue": None}
    assert sh.records("conch-assert", json.dumps(span)) == [span | added]


def test_a_site_adds_changes_and_removes_cues(sh):
    rules = "cue\teffect\treach\nsans\tabsent\nlikely\tabsent\tnext\ndenies\toff\nno end of\tignore\n"
    sentences = ["Sans gout", "Likely gout", "Denies gout", "No end of gout", "No gout"]
    assert assertions(sh, rules, *map(record, sentences)) == ["absent", "absent", "present", "present", "absent"]


def test_a_row_may_hold_several_cues_and_any_number(sh):
    rules = "cue\teffect\treach\nsans | zero\tabsent\nlevel <n> risk of\thypothetical\nkin\tsomeone_else\tcolumn\n"
    records = record("Zero gout"), record("Level 3 risk of gout"), record("gout\tAnn", columns=["Illness", "Kin"])
    assert assertions(sh, rules, *records) == ["absent", "hypothetical", "someone_else"]


def test_braces_hold_choices_and_a_site_may_remove_one_of_a_bundled_cue(sh):
    rules = "cue\teffect\n# Ours\n{sans|zero} {any|} sign of\tabsent\nnot endorse\toff\n"
    sentences = ["Sans any sign of gout", "Zero sign of gout", "Zero gout", "Has not had gout", "Does not endorse gout"]
    assert assertions(sh, rules, *map(record, sentences)) == ["absent", "absent", "present", "absent", "present"]


def test_a_site_replaces_all_the_rules(sh):
    records = record("Sans gout"), record("No gout"), record("gout", section="family_history")
    assert assertions(sh, "cue\teffect\n*\toff\nsans\tabsent\n", *records) == ["absent", "present", "present"]


def test_a_site_gives_a_section_an_effect_for_one_label(sh):
    records = [record("gout", section="plan", label=label) for label in ("problem", "test")]
    rules = "cue\teffect\treach\tlabels\nplan\thypothetical\tsection\ttest\n"
    assert assertions(sh, rules, *records) == ["present", "hypothetical"]


def test_rules_as_a_spreadsheet_saves_them(sh):
    rules = "\ufeffOur cues\r\nEffect;Cue\r\n;\r\nSomeone else;LODGER\r\n"
    assert assertions(sh, rules, record("Lodger has gout")) == ["someone_else"]


def test_the_shown_rules_are_a_valid_rules_file(sh):
    assert assertions(sh, sh("conch-assert --show-rules").stdout, record("No gout")) == ["absent"]


def test_english_cues_and_sections_do_not_reach_another_language(sh):
    records = record("No gout", language="POR", section="family_history"), record("Sem gout", language="POR")
    assert "line 1" in sh.error("conch-assert", records[0])
    assert assertions(sh, "cue\teffect\nsem\tabsent\n", *records) == ["present", "absent"]


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ("cue\teffect\nsans\tnegated\n", "line 2: the effect is missing or unknown"),
        ("cue\teffect\treach\nsans\tabsent\tleft\n", "line 2: the reach is missing or unknown"),
        ("cue\teffect\n\tabsent\n", "line 2: the cue is empty"),
        ("cue\teffect\n{nix|}\tabsent\n", "line 2: the cue is empty"),
        ("cue\teffect\n", "no rules"),
        ("sans\tabsent\n", "needs a header"),
    ],
)
def test_bad_rules_are_refused(sh, rules, message):
    sh.write("rules.tsv", rules)
    assert message in sh.error("conch-assert --rules rules.tsv", record("No gout"))


@pytest.mark.parametrize("fields", [{"sentence_start": 1}, {"term_start": 0, "term_end": 7}, {"term_start": 3}])
def test_offsets_that_do_not_fit_are_refused_without_the_text(sh, fields):
    message = sh.error("conch-assert", record("No gout", **fields))
    assert "line 1" in message
    assert "gout" not in message


def test_a_rule_with_two_reaches_has_its_cue_in_both(sh):
    sh.write("own.csv", "cue,effect,reach\nkin story,someone_else,section;forward\n")
    assert sh.records("conch-extract --rules own.csv", "Her kin story has gout.")[-1]["assertion"] == "someone_else"
