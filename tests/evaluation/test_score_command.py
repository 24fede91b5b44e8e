import json

import pytest

from conch_tools.text.spacing import nonspace_length

NOTE = "No chest pain.\r\nTakes aspirin; CBC/BMP sent."
BIO = (
    "-DOCSTART- n\nNo O\nchest B-problem\npain I-problem\n. O\n\nTakes O\naspirin B-drug\n; O\nCBC/BMP B-test\nsent. O"
)


def span(text, label="problem", note=NOTE, doc="n", **fields):
    start = note.index(text)
    place = {"doc": doc, "start": start, "end": start + len(text), "nonspace_start": nonspace_length(note[:start])}
    return {**place, "text": text, "label": label, **fields}


def jsonl(*spans):
    return "".join(json.dumps(span) + "\n" for span in spans)


def scored(sh, arguments, *spans):
    return sh.records(f"conch-score --json {arguments}", jsonl(*spans))[0]


def counts(result, rule="exact"):
    return tuple(result[rule]["micro"][name] for name in ("gold", "found", "right"))


def tagged(tags):
    return "\n".join(f"w{number} {tag}" for number, tag in enumerate(tags.split()))


@pytest.fixture(autouse=True)
def gold_files(sh):
    sh.write("gold.bio", BIO)
    sh.write("brat/n.txt", NOTE)
    sh.write(
        "brat/n.ann",
        "T1\tproblem 3 13\tchest pain\nT2\tdrug 22 29\taspirin\nT3\ttest 31 38\tCBC/BMP\n"
        "T4\tnegation 0 2\tNo\nR1\thasAttr Arg1:T1 Arg2:T4\n",
    )
    sh.write(
        "gold.pubtator",
        "7|t|Gout, rash, acne.\n7|a|Zinc.\n7\t0\t4\tGout\tDisease\tD1|OMIM:2\n7\t6\t10\trash\tDisease\tMESH:D3\n"
        "7\t12\t16\tacne\tDisease\t-1\n7\t18\t22\tZinc\tChemical\tD4\n",
    )


@pytest.mark.parametrize("gold", ["gold.bio", "brat"])
@pytest.mark.parametrize("doc", ["n", "stdin"])
def test_formats_and_ids_give_one_score(sh, gold, doc):
    spans = span("chest pain", doc=doc), span("aspirin", "treatment", doc=doc), span("CBC", "test", doc=doc)
    result = scored(sh, f"{gold} --map drug=treatment", *spans)
    assert (counts(result), counts(result, "overlap")) == ((3, 3, 2), (3, 3, 3))


def test_the_table(sh):
    lines = sh("conch-score gold.bio --labels problem,test", jsonl(span("chest pain"))).stdout.splitlines()
    assert lines[:5] == [
        "exact      precision  recall      F1  gold  found  right",
        "  problem     1.0000  1.0000  1.0000     1      1      1",
        "  test        0.0000  0.0000  0.0000     1      0      0",
        "  micro       1.0000  0.5000  0.6667     2      1      1",
        "  macro       0.5000  0.5000  0.5000",
    ]
    assert lines[-1].startswith("by:label|map:none|labels:problem,test|")


@pytest.mark.parametrize(
    ("wanted", "found", "exact", "overlap"),
    [
        ("B-test B-test", "I-test B-test", (2, 2, 2), (2, 2, 2)),
        ("B-lab-test", "B-skin-test", (1, 1, 0), (1, 1, 0)),
        ("B I O", "B-test I-test O", (1, 1, 1), (1, 1, 1)),
        ("B O B-test", "B-problem O B-problem", (2, 2, 1), (2, 2, 1)),
        ("B-test B-test", "B-test I-test", (2, 1, 0), (2, 1, 1)),
        ("B-test I-test", "B-test B-test", (1, 2, 0), (1, 2, 1)),
        ("O O", "O O", (0, 0, 0), (0, 0, 0)),
    ],
)
def test_tags_against_tags(sh, wanted, found, exact, overlap):
    sh.write("tags.bio", tagged(wanted))
    (result,) = sh.records("conch-score --json tags.bio", tagged(found))
    assert (counts(result), counts(result, "overlap")) == (exact, overlap)


def test_a_repair_is_counted(sh):
    sh.write("tags.bio", tagged("O B-test I-test"))
    done = sh("conch-score --json tags.bio", tagged("O I-test I-test"))
    assert json.loads(done.stdout)["exact"]["micro"]["f1"] == 1
    assert "stdin, line 2: opened a span" in done.stderr and "(1 in all)" in done.stderr


@pytest.mark.parametrize("arguments", ["marked plain", "plain marked"])
def test_docstart_on_one_side_only(sh, arguments):
    sh.write("marked", "-DOCSTART- -X- O\n\nGout B-problem\n\n-DOCSTART- -X- O\n\nRash B-problem\n\n")
    sh.write("plain", "Gout B-problem\n\nRash B-problem")
    assert counts(scored(sh, arguments)) == (2, 2, 2)


def test_no_spans_at_all(sh):
    assert scored(sh, "gold.bio")["overlap"]["macro"] == {"precision": 0, "recall": 0, "f1": 0}


def test_maps_repeat_and_apply_to_both_sides(sh):
    spans = span("aspirin", "med"), span("chest pain", "dx")
    assert counts(scored(sh, "brat --map drug=rx,med=rx --map dx=problem", *spans)) == (3, 2, 2)


def test_offsets_alone_suit_verbatim_gold_only(sh):
    bare = {"doc": "n", "start": 3, "end": 14, "label": "problem"}
    assert counts(scored(sh, "brat", bare, {**bare, "end": 13})) == (3, 2, 1)
    assert "BIO gold has no offsets" in sh.error("conch-score gold.bio", jsonl(bare))


def test_spans_without_labels_suit_by_span(sh):
    assert "--by span" in sh.error("conch-score brat", jsonl(span("aspirin", None)))
    assert counts(scored(sh, "brat --by span", span("aspirin", None))) == (3, 1, 1)


def test_a_duplicate_span_counts_once(sh):
    result = scored(sh, "brat", span("chest pain"), span("chest pain"))
    assert (counts(result), result["left_out"]) == ((3, 1, 1), {"duplicate_spans": 1})


def linked(text, cui, **fields):
    return span(text, note="Gout, rash, acne. Zinc.", doc="7", cui=cui, **fields)


def test_by_cui(sh):
    spans = linked("Gout", "C9", codes=["OMIM:2"]), linked("rash", "MSH:D3"), linked("acne", "D5"), linked("Zinc", None)
    result = scored(sh, "gold.pubtator --by cui", *spans)
    assert (counts(result), result["accuracy"]) == ((3, 2, 2), pytest.approx(2 / 3))
    assert result["left_out"]["gold_without_id"] == result["left_out"]["spans_on_gold_without_id"] == 1


def test_by_cui_selects_by_gold_label_and_minds_prefixes(sh):
    spans = [linked(text, cui, gold_label="Disease") for text, cui in [("Gout", "MESH:D1"), ("rash", "OMIM:D3")]]
    result = scored(sh, "gold.pubtator --by cui --labels Disease", *spans, linked("Zinc", "D4", gold_label="Chemical"))
    assert counts(result) == (2, 2, 1)


def test_the_right_concept_with_the_wrong_end(sh):
    result = scored(sh, "gold.pubtator --by cui", linked("Gout,", "MESH:D1"))
    assert (counts(result), counts(result, "overlap")) == ((3, 1, 0), (3, 1, 1))


def test_by_assertion(sh):
    spans = span("chest pain", assertion="absent"), span("aspirin", "drug", assertion="absent")
    assert scored(sh, "brat --by assertion", *spans)["exact"]["labels"]["absent"]["precision"] == 0.5
    assert scored(sh, "brat --by assertion --labels problem", *spans)["exact"]["labels"]["absent"]["f1"] == 1


def test_errors_are_listed_by_kind(sh):
    spans = jsonl(span("pain"), span("aspirin"), span("sent", "test"))
    lines = sh("conch-score brat --errors", spans).stdout.split("\n")
    assert [line.strip() for line in lines[lines.index("misses") :] if line and not line.startswith(" " * 9)] == [
        "misses",
        "1  cbc/bmp (test)",
        "false finds",
        "1  sent (test)",
        "wrong labels",
        "1  aspirin (drug) -> aspirin (problem)",
        "wrong boundaries",
        "1  chest pain (problem) -> pain (problem)",
    ]
    assert lines[-2].strip() == r"n:3  No [chest pain].\r\nTakes aspirin; CBC/BMP sent."


def test_errors_are_counted_and_cannot_command_a_terminal(sh):
    sh.write("tags.bio", "Gout B-problem\n\x1b[2J O\ngout B-problem")
    assert r"[Gout] \x1b[2J gout" in sh("conch-score tags.bio --errors").stdout
    assert [miss["count"] for miss in scored(sh, "tags.bio --errors")["errors"]["misses"]] == [2]


@pytest.mark.parametrize("gold", ["gold.bio", "brat"])
@pytest.mark.parametrize("doc", ["n", "stdin"])
def test_the_first_differing_span_is_named_but_not_quoted(sh, gold, doc):
    spans = span("chest pain", doc=doc), span("Smithee", note=NOTE.replace("aspirin", "Smithee"), doc=doc)
    line = sh.error(f"conch-score {gold}", jsonl(*spans))
    assert f"doc {doc}, offset 22" in line
    assert "Smithee" not in line and "aspirin" not in line


@pytest.mark.parametrize(
    ("arguments", "stdin", "status", "message"),
    [
        ("brat", jsonl(span("pain"), span("pain", doc="m")), 1, "doc m: no gold note has this id"),
        ("brat", jsonl(span("pain")) + "{", 1, "stdin, line 2: not a whole JSON object"),
        ("brat", '{"doc": "n", "start": 0, "end": 99}', 1, "ends past the gold note"),
        ("gold.bio --by assertion", "", 1, "the gold has no assertions"),
        ("gold.bio --by cui", "", 1, "the gold has no concept ids"),
        ("brat --by assertion", jsonl(span("pain")), 1, "conch-assert"),
        ("missing.bio", "", 1, "missing.bio: No such file"),
        ("brat --map drug", "", 2, "OLD=NEW"),
        ("-", "", 2, "both be stdin"),
    ],
)
def test_bad_input_gets_one_line(sh, arguments, stdin, status, message):
    assert message in sh.error(f"conch-score {arguments}", stdin, status)


def test_by_code_grades_each_system_on_the_coded_gold(sh):
    sh.write("coded/n.txt", NOTE)
    sh.write(
        "coded/n.ann",
        "T1\tproblem 3 13\tchest pain\nT2\tdrug 22 29\taspirin\nT3\ttest 31 34\tCBC\nT4\ttest 35 38\tBMP\n"
        "N1\tReference T1 ICD10CM:R07.9\t\nN2\tReference T1 ICD10CM:R07.89\t\nN3\tReference T2 RXNORM:1191\t\n"
        "N4\tReference T3 LOINC:58410-2\t\n",
    )
    spans = [
        span("pain", code="ICD10CM:R07.89"),
        span("aspirin", code="RXNORM:161", codes=["RXNORM:1191"]),
        span("CBC", code="LNC:58410-2"),
        span("BMP", code="LNC:24321-2"),
    ]
    result = scored(sh, "coded --by code", *spans)
    assert (counts(result), counts(result, "overlap")) == ((3, 3, 1), (3, 3, 2))
    assert {name: own["recall"] for name, own in result["overlap"]["labels"].items()} == {
        "ICD10CM": 1,
        "LNC": 1,
        "RXNORM": 0,
    }
    assert result["left_out"]["spans_apart_from_coded_gold"] == 1
    assert (
        "aspirin (RXNORM:1191) -> aspirin (RXNORM:161)"
        in sh("conch-score coded --by code --errors", jsonl(*spans)).stdout
    )
    assert "conch-link" in sh.error("conch-score coded --by code", jsonl(span("pain")))


def test_social_is_left_out_and_counted_only_where_the_gold_lacks_it(sh):
    spans = span("chest pain"), span("Takes", "social")
    assert counts(scored(sh, "gold.bio", *spans)) == (3, 1, 1)
    assert "left out, social spans as the gold has none: 1" in sh("conch-score gold.bio", jsonl(*spans)).stdout
    assert counts(scored(sh, "gold.bio --map drug=social", *spans)) == (3, 2, 1)
