"""Each rule that links the finder's spans, alone on an index of a few names. All sentences are invented."""

import json

import numpy as np
import pytest

from conch_tools import data
from conch_tools.index.compose import compose
from conch_tools.linking.exact import TermFinder
from conch_tools.linking.labeller import open_labeller
from conch_tools.linking.phrases import read_phrase
from conch_tools.linking.pool import to_compare
from conch_tools.linking.rank import KIND, Ranker, predict
from conch_tools.linking.requests import Request
from conch_tools.linking.settings import LinkSettings
from conch_tools.linking.stage import Linker, link
from conch_tools.storage import model_file

NAME, SCORED = ["name"], ["name", "score"]
NONE = [(None,)]


def test_the_label_chooses_among_the_concepts_of_a_name(small_index):
    linked = small_index("calcium:T121, calcium:T059, gout:T047")
    assert linked("[calcium|treatment], [calcium|test]", fields=["cui", "score"]) == [("C0", 1), ("C1", 1)]


def test_a_name_that_leaves_out_only_qualifiers_needs_no_ranker(small_index):
    linked = small_index("cyst:T047, 2 3 syndactyly of toes:T019, syndactyly:T019")
    assert linked("[a small left cyst|problem], [a 2 cm cyst|problem]", fields=["score"]) == [(0.96,), (0.96,)]
    assert linked("[2 3 syndactyly|problem]", fields=NAME) == [("2 3 syndactyly of toes",)]


def test_an_article_and_a_capital_change_only_the_offsets(small_index):
    linked = small_index("cough:T184, A fib:T047, fib:T047, Na:T059")
    found = linked("[Cough|problem], [her cough|problem], [a cough|problem]", fields=["term_start", "term_end"])
    assert found == [(0, 5), (11, 16), (20, 25)]
    assert linked("[a fib|problem], [Na|test], [na|test]", fields=NAME) == [("A fib",), ("Na",), (None,)]


def test_a_paraphrase_is_linked_by_its_vector(small_index):
    linked = small_index("Low-set ears:T033, ears:T023, renal scarring:T047, scarring:T046, gout:T047")
    found = linked("[ears are low set|problem], [scarred kidney|problem]", fields=["name", "match"])
    assert found == [("Low-set ears", "vector"), ("renal scarring", "vector")]


def weighed(index, text):
    """The names that the ranker weighs for a problem: whether each is inside the phrase, and its features."""
    ranker = Ranker(index, TermFinder(index, {}), None, exhaustive=False)
    requests = ranker.read([Request(read_phrase(text, None, None, True), False, "problem")])
    pool = ranker.pool(requests, phrases := to_compare(requests, ranker.tables), 32)
    features = ranker.describe(phrases, pool).features
    return list(zip(index.name_texts(pool.names), pool.end > 0, features, strict=True))


def test_a_name_inside_a_phrase_hides_its_parts_that_have_its_label(small_index):
    linked = small_index("chest pain:T184, pain:T184, chest:T029, gout:T047")
    assert linked("[sharp chest pain|problem]", fields=["name", "term_start"]) == [("chest pain", 6)]
    assert {name for name, inside, _ in weighed(linked.index, "sharp chest pain") if inside} == {"chest pain", "chest"}


def test_an_unknown_word_that_only_looks_alike_stands_for_no_other(small_index):
    ((_, _, features),) = weighed(small_index("pancreatitis:T047").index, "pancreatozzomitis")
    assert features[0] > 0.6 and features[1] < 0.5  # the cosine, and the share of the phrase that the name accounts for


def test_a_head_alone_is_no_link_if_it_would_mislead(small_index):
    linked = small_index("sensitivity:T059, skin:T022, Glomerulonephritis:T047, gout:T047")
    assert linked("[skin sensitivity|problem], [renal scarring|problem]", fields=NAME) == NONE * 2


def test_a_name_that_swaps_a_word_is_no_surer_than_one_that_has_them_all(small_index):
    names = "sun sensitivity:T033, gout:T047"
    alone, beside = (
        small_index(own)("[skin sensitivity|problem]", fields=["candidates"], keep_all=True, top=3)[0][0]
        for own in (names, f"{names}, skin sensitivity test:T059")
    )
    before, after = (next(own["score"] for own in found if own["cui"] == "C0") for found in (alone, beside))
    assert after < before / 2


def test_a_near_name_that_contradicts_the_phrase_is_no_link(small_index):
    linked = small_index("regular heart rhythm:T033, gout:T047", "regular steady irregular")
    assert linked("[steady heart rhythm|problem]", fields=NAME) == [("regular heart rhythm",)]
    assert linked("[irregular heart rhythm|problem]", fields=NAME) == NONE


def test_an_unknown_word_must_match_by_its_letters(small_index):
    linked = small_index("furosemide:T121, sparrow:T121, rituximab:T121")
    assert linked("[furosemdie|treatment], [sparrolimab|treatment]", fields=NAME) == [("furosemide",), (None,)]


def test_an_acronym_needs_its_capitals_inside_a_phrase_and_is_never_a_near_name(small_index):
    linked = small_index("CAP:T047, gout:T047")
    assert linked("[bibasilar CAP|problem], [bibasilar cap|problem]", fields=NAME) == [("CAP",), (None,)]
    assert small_index("Flu:T047", "flu grippe")("[grippe|problem]", fields=NAME) == [("Flu",)]
    assert small_index("FLU:T047", "flu grippe")("[grippe|problem]", fields=NAME) == NONE


def test_a_name_of_several_words_outweighs_the_label_but_scores_less(small_index):
    linked = small_index("port wine stain:T019, discharge:T184, aspirin:T121")
    assert linked("[port wine stain|treatment]", fields=[*SCORED, "label"]) == [("port wine stain", 0.75, "treatment")]
    assert linked("[discharge|treatment]", fields=NAME) == NONE


@pytest.mark.parametrize(
    ("sentence", "name"),
    [
        ("EARS: [low set|problem]", "Low-set ears"),
        ("The nipples are [low set|problem]", "Low-set nipples"),
        ("EARS: normal; nipples [low set|problem]", "Low-set nipples"),
    ],
)
def test_a_bare_finding_takes_the_site_before_it(small_index, sentence, name):
    linked = small_index("Low-set ears:T033, Low-set nipples:T033, ears:T023, nipples:T023")
    assert linked(sentence, fields=["name", "term_end"]) == [(name, len(sentence) - len("[|problem]"))]


@pytest.mark.parametrize(("heading", "name"), [("EARS:", "Low-set ears"), ("Exam:\nNIPPLES:", "Low-set nipples")])
def test_a_bare_finding_takes_the_site_of_its_heading(small_index, heading, name):
    linked = small_index("Low-set ears:T033, Low-set nipples:T033, ears:T023, nipples:T023")
    assert linked("[low set|problem]", fields=NAME, given={"lead_in": heading}) == [(name,)]


def test_an_item_takes_the_words_that_its_list_shares(small_index):
    linked = small_index("breast cancer:T191, ovarian cancer:T191, breast:T023, hepatitis C:T047, hepatitis B:T047")
    assert linked("[breast|problem], colon and ovarian cancer", fields=SCORED) == [("breast cancer", 0.9)]
    assert linked("Has hepatitis B and [C|problem].", fields=NAME) == [("hepatitis C",)]
    assert linked("Left [breast|problem].", fields=["score"]) != [(0.9,)]


def short(*senses):
    return {"expansion": senses[0], "senses": list(senses), "shorthand": True}


def test_the_label_chooses_an_abbreviations_sense(small_index):
    linked = small_index("prothrombin time:T059, physical therapy:T061")
    given = short("prothrombin time", "physical therapy")
    found = linked("[PT|treatment]", fields=["name", "expansion", "score"], given=given)
    assert found == [("physical therapy", "physical therapy", 0.98)]
    assert linked("[PT|test]", fields=NAME, given=given) == [("prothrombin time",)]
    linked, given = (
        small_index("Candida albicans:T004, cardiac arrest:T046"),
        short("Candida albicans", "cardiac arrest"),
    )
    assert linked("[Candida albicans|problem]", fields=NAME) == [("Candida albicans",)]
    assert linked("[CA|problem]", fields=SCORED, given=given) == [("cardiac arrest", 0.98)]


def test_a_cue_is_surer_than_the_topic(small_index):
    linked = small_index("multiple sclerosis:T047, mitral stenosis:T047")
    given = short("multiple sclerosis", "mitral stenosis")
    assert linked("[MS|problem], mean gradient 9", fields=SCORED, given=given) == [("mitral stenosis", 0.98)]
    assert linked("[MS|problem] beside mitral regurgitation", fields=SCORED, given=given) == [("mitral stenosis", 0.86)]
    assert linked("[MS|problem].", fields=SCORED, given=given) == [("multiple sclerosis", 0.86)]


def test_a_name_that_holds_ambiguous_shorthand_is_read_as_written(small_index):
    linked = small_index("MS Contin:T121, multiple sclerosis:T047, mitral stenosis:T047")
    given = short("multiple sclerosis Contin", "mitral stenosis Contin")
    assert linked("[MS Contin|treatment]", fields=SCORED, given=given) == [("MS Contin", 1)]


@pytest.mark.parametrize(
    ("no_mention", "mention"),
    [
        ("Sat 96% [RA|problem].", "Has [RA|problem]."),
        ("[PT|treatment] states that he is well.", "[PT|treatment] twice a week."),
        ("Lungs [CTA|test] bilaterally.", "[CTA|test] of the chest."),
        ("On a heparin [gtt|test].", "Failed the 3 hour [GTT|test]."),
        ("Given 10 [mCi|problem].", "Has [MCI|problem]."),
        ("Heart failure ([HCC|problem])", "Cirrhosis with [HCC|problem]"),
        ("Stable at [discharge|problem].", "No [discharge|problem]."),
        ("Seen by Dr. [Parkinson|problem].", "Seen for [Parkinson|problem]."),
    ],
)
def test_context_shows_that_a_span_is_no_mention(small_index, no_mention, mention):
    linked = small_index("gout:T047, fever:T184")
    assert (len(linked(no_mention)), len(linked(mention))) == (0, 1)
    assert len(linked(no_mention, keep_all=True)) == 1


def test_a_notes_own_definition_outranks_a_cue(small_index):
    linked = small_index("renal agenesis:T019, gout:T047")
    assert linked("On [RA|problem].", fields=NAME, given={"expansion": "renal agenesis"}) == [("renal agenesis",)]


def test_a_taggers_own_label_rules_no_concept_out(small_index):
    linked = small_index("gout:T047, aspirin:T121")
    assert linked("[gout|DISO], [aspirin|CHEM]", fields=["label", "score"]) == [("DISO", 1), ("CHEM", 1)]


def test_a_sites_term_that_holds_the_head_wins_unless_a_closer_one_holds_it(small_index):
    linked = small_index("sensitivity:T059, failure:T033, renal failure:T047", site=True)
    found = linked("[skin sensitivity|problem], [kidney failure|problem]")
    assert found == [("skin sensitivity", "sensitivity"), ("kidney failure", "renal failure")]


def test_all_links_however_far_and_top_lists_the_runners_up(small_index):
    linked = small_index("knee pain:T184, gout:T047, aspirin:T121")
    assert linked("[a limp|problem]", fields=NAME) == NONE
    ((name, score, candidates),) = linked("[a limp|problem]", fields=[*SCORED, "candidates"], keep_all=True, top=3)
    assert (name, len(candidates), candidates[0]["name"], score < 0.5) == ("knee pain", 3, "knee pain", True)


def test_the_search_uses_the_vector_that_a_record_came_with(small_index):
    linked = small_index("renal scarring:T047, gout:T047")
    assert linked("[scarred kidney|problem]", fields=NAME) == [("renal scarring",)]
    assert linked("[scarred kidney|problem]", fields=NAME, vector="A" * 342 + "==") == NONE


PHRASES = "[Scarred kidney|problem], [a mild cough|problem], [sharp chest pain|problem]; ears [low set|problem]"
NAMES = "renal scarring:T047, cough:T184, chest pain:T184, Low-set ears:T033, ears:T023"


def test_full_caches_and_missing_vectors_change_nothing(small_index, monkeypatch):
    linked = small_index(NAMES)
    index, marked = linked.index, linked.marked
    usual = list(link(compose(marked(PHRASES), index.vectors), Linker(index, LinkSettings())))
    for module in ("labelled.CACHED_PHRASES", "writing.CACHED_MATCHES", "tables.CAPACITY"):
        monkeypatch.setattr(f"conch_tools.linking.{module}", 1 if "tables" not in module else 12)
    linker = Linker(index, LinkSettings())
    assert [span["name"] for span in usual] == ["renal scarring", "cough", "chest pain", "Low-set ears"]
    for _ in range(3):
        assert list(link(marked(PHRASES), linker)) == usual


def test_context_in_the_vector_gets_a_warning(sh, small_index):
    linked = small_index(NAMES)
    index, spans = linked.index.path, "".join(json.dumps(span) + "\n" for span in linked.marked(PHRASES))
    for how, warned in (("context", True), ("focus", False)):
        done = sh(f"conch-compose --index {index} --composition {how} | conch-link --index {index}", spans)
        assert ("--method paper" in done.stderr) == warned


@pytest.mark.parametrize("how", ["focus", "full"])
def test_records_with_the_earlier_bundled_vectors_are_composed_anew(sh, small_index, how):
    old = {"vector": "A" * 342 + "==", "space": f"{data.RELEASE_1_VECTORS}/{how}"}
    linked = small_index(NAMES)
    (span,) = linked.marked("[scarred kidney]")
    (found,) = sh.records(f"conch-link --all --index {linked.index.path}", json.dumps(span | old))
    assert (found["name"], found["match"]) == ("renal scarring", "vector")
    assert "another space" in sh.error(
        f"conch-link --index {small_index(NAMES, 'a b').index.path}", json.dumps(span | old)
    )


def test_a_misleading_synonym_never_links_to_its_concept(sh):
    rows = (
        f"G|ENG|{kind}|L|PF|S|Y|A||||MSH|MH|1|{name}|0|N||\n"
        for kind, name in (("P", "Glomerulonephritis"), ("S", "Scarring, Kidney"))
    )
    sh.write("META/MRCONSO.RRF", "".join(rows))
    sh.write("META/MRSTY.RRF", "G|T047|||||\n")
    texts = ["glomerulonephritis", "scarring kidney", "renal scarring"]
    spans = (
        {"doc": "n", "start": 0, "end": len(own), "text": own, "label": "problem", "confidence": 1.0} for own in texts
    )
    command = "conch-index META --out g.conch >&2 && conch-compose --index g.conch | conch-link --index g.conch"
    assert [span["cui"] for span in sh.records(command, "\n".join(map(json.dumps, spans)))] == ["G", None, None]


def test_a_compound_written_apart_is_one_word(small_index):
    linked = small_index("brittle toenails:T033, brittle nail:T033, brittle toe:T033")
    assert linked("[toe nails are brittle|problem]", fields=SCORED) == linked(
        "[toenails are brittle|problem]", fields=SCORED
    )
    assert linked("[toe nails are brittle|problem]", fields=NAME) == [("brittle toenails",)]


def test_a_sense_whose_link_names_only_a_part_of_it_comes_last(small_index):
    linked = small_index("CT angiography:T060, auscultation:T060")
    given = short("careful auscultation", "CT angiography")
    assert linked("[CTA|test]", fields=SCORED, given=given) == [("CT angiography", 0.98)]


def test_all_leans_to_a_well_known_name_with_one_word_more(sh):
    below = [f"{top}{n},gout {top}{n},T047,{top}" for top, count in (("D", 4), ("P", 30)) for n in range(count)]
    rows = ["P,Poisoning,T047", "P,Intoxication", "P,Toxic effect", "D,Adverse reaction,T047", "D,Drug toxicity"]
    sh.write("terms.csv", "\n".join(["id,name,type,parents", *rows, *below]))
    sh("conch-index terms.csv --out t.conch")
    span = json.dumps({"doc": "n", "start": 0, "end": 8, "text": "toxicity"})
    (found,) = sh.records("conch-compose --index t.conch | conch-link --all --index t.conch", span)
    assert found["cui"] == "D"


def test_a_rank_does_not_depend_on_its_place_in_the_batch():
    weights = model_file.load(data.RANKER, KIND).arrays
    rows = np.random.default_rng(0).random((300, len(weights["hidden"])), np.float32)
    for start, end in ((1, 300), (7, 10), (65, 66)):
        assert np.array_equal(predict(weights, rows[start:end]), np.array(predict(weights, rows))[:, start:end])


def test_each_release_of_the_bundled_vectors_gets_its_own_labeller(small_index):
    index = small_index("gout:T047, fever:T184").index
    for fingerprint in (index.vectors.fingerprint, data.RELEASE_1_VECTORS):
        index.vectors.fingerprint = fingerprint
        assert open_labeller(None, index).settings["vectors"] == fingerprint
    index.vectors.fingerprint = "other"
    assert open_labeller(None, index) is None


def test_a_concept_without_a_label_is_no_link_for_a_part_of_the_phrase(small_index):
    linked = small_index("Injection:T122, metformin:T121, Skin temperature:T039")
    assert linked("[Conjunctival injection|problem]", fields=NAME) == NONE
    assert linked("[skin temperature|test]", fields=NAME) == [("Skin temperature",)]


def test_an_index_without_a_graph_links_the_names_inside_a_phrase(sh):
    sh.write("terms.csv", "id,name,type\nP,chest pain,T184\nG,gout,T047\n")
    sh("conch-index terms.csv --graph-names 0 --out t.conch")
    (found,) = sh.records("conch-extract --index t.conch --top 2", "Has sharp chest pain.")
    assert [candidate["cui"] for candidate in found["candidates"]] == ["P"]
