"""Normalised values. All sentences here are invented."""

import pytest

from conch_tools import data
from conch_tools.index.default import open_index


def cases(table):
    return [tuple(part.strip() for part in line.split(" =>")) for line in table.strip().splitlines()]


def fields(record, text):
    """What the attribute that is just this text has besides its place."""
    (attribute, *_) = (own for own in record["attributes"] if own["text"] == text)
    return " ".join([attribute["kind"], *(f"{name}={value}" for name, value in list(attribute.items())[4:])])


RESULTS = """
1,200 => value=1200
.5 => value=0.5
0.5-1.5 => value=0.5 high=1.5
<0.01 => value=0.01 comparator=<
less than 0.14 ng/mL => value=0.14 unit=ng/mL comparator=<
>=60 mL/min/1.73 m2 => value=60 unit=mL/min/{1.73_m2} comparator=>=
>55% => value=55 unit=% comparator=>
60 or more => value=60 comparator=>=
35-40% => value=35 high=40 unit=%
35% to 40% => value=35 high=40 unit=%
between 35 and 40% => value=35 high=40 unit=%
4 to 6 mmol/L => value=4 high=6 unit=mmol/L
118/64 => value=118 second=64
118 over 64 => value=118 second=64
8.4 H % => value=8.4 unit=%
61 x 10^9/L => value=61 unit=10*9/L
250 K/uL => value=250 unit=10*3/uL
12 /hpf => value=12 unit=/[HPF]
12.6 seconds => value=12.6 unit=s
77 per minute => value=77 unit=/min
72 beats per minute => value=72 unit={beats}/min
75 mg% => value=75 unit=mg/dL
98.6 °F => value=98.6 unit=[degF]
98.6 degrees => value=98.6
12 mL/zorp => value=12
5 ft 2 in => value=62 unit=[in_i]
7 lb 4 oz => value=7.25 unit=[lb_av]
58-1/4 inches => value=58.25 unit=[in_i]
twenty-five => value=25
minus 2.5 => value=-2.5
-2.5 => value=-2.5
2+ => value=2+
1:160 => value=1:160
not detected => value=negative
1.2 x 10^5 => value=1.2 unit=10*5
ninety eight point six =>
4,5 =>
7.31/34/88 =>
80s =>
40-30 =>
"""

DRUGS = """
500 mg => strength value=500 unit=mg
80MG => strength value=80 unit=mg
0.25 mcg => strength value=0.25 unit=ug
2.5% => strength value=2.5 unit=%
5/325 mg => strength value=5 second=325 unit=mg
5-325 mg => strength value=5 second=325 unit=mg
5 mg/325 mg => strength value=5 second=325 unit=mg
0.25 mg-35 mcg => strength value=0.25 unit=mg
325-650 mg => strength value=325 high=650 unit=mg
250 mg/5 mL => strength value=50 unit=mg/mL
2 mg/dose => strength value=2 unit=mg
21 mg/24 hr => dose value=21 unit=mg/(24.h)
50 000 units => dose value=50000 unit=U
point five mg => strength
10,000Units => dose value=10000 unit=U
1,200mg => strength value=1200 unit=mg
.025 mg => strength value=0.025 unit=mg
15 units => dose value=15 unit=U
0.08 mcg/kg/min => dose value=0.08 unit=ug/kg/min
75 mL an hour => dose value=75 unit=mL/h
one and a half tablets => dose value=1.5 unit={tbl}
1 1/2 tabs => dose value=1.5 unit={tbl}
1-1/2 tabs => dose value=1.5 unit={tbl}
half a tablet => dose value=0.5 unit={tbl}
1 or 2 puffs => dose value=1 high=2 unit={puff}
two hundred fifty mg => strength value=250 unit=mg
p.o. => route value=oral
SubQ => route value=subcutaneous
oint => form value=ointment
b.i.d. => frequency value=2 unit=/d
q.6h => frequency value=4 unit=/d
Q8H => frequency value=3 unit=/d
q4-6h prn => frequency value=4 high=6 unit=/d as_needed=True
as needed => frequency as_needed=True
three times a day => frequency value=3 unit=/d
twice weekly => frequency value=0.2857 unit=/d
every other day => frequency value=0.5 unit=/d
every Monday => frequency value=0.1429 unit=/d
daily at bedtime => frequency value=1 unit=/d
q6 => frequency
2 (two) times a day with meals => frequency value=2 unit=/d
every eight (8) hours => frequency value=3 unit=/d
12 hourly => frequency value=2 unit=/d
8-weekly => frequency value=0.0179 unit=/d
up to three times daily => frequency value=3 unit=/d comparator=<=
several times a day => frequency
every morning and at bedtime => frequency value=2 unit=/d
before meals and at bedtime => frequency
qid before meals and at bedtime => frequency value=4 unit=/d
every Monday and Friday => frequency value=0.2857 unit=/d
2010-12 => time
x10 days => duration value=10 unit=d
for two to three weeks => duration value=14 high=21 unit=d
for at least a month => duration value=30 unit=d comparator=>=
for 12 hours => duration value=0.5 unit=d
for several days => duration
03/14/2024 => time value=2024-03-14
14/03/2024 => time value=2024-03-14
2024-03-04 => time value=2024-03-04
05/05/2024 => time value=2024-05-05
March 4th, 2024 => time value=2024-03-04
17Aug2011 => time value=2011-08-17
3/2008 => time value=2008-03
03/04/2024 => time
03/14/24 => time
02/30/2024 => time
March 4 => time
last week => time
"""

AMOUNTS = """
1 ppd => value=1 unit={pack}/d
30 pack-years => value=30 unit={pack_year}
40+ pack years => value=40 unit={pack_year} comparator=>=
1/2 pack per day => value=0.5 unit={pack}/d
a pack and a half a day => value=1.5 unit={pack}/d
2-3 glasses of wine a night => value=2 high=3 unit={glass}/d
6 beers weekly => value=6 unit={beer}/wk
6-pack =>
"""


@pytest.mark.parametrize(("text", "wanted"), cases(RESULTS))
def test_results(qualify, text, wanted):
    assert fields(*qualify(f"{{t It}} was {text}"), text) == f"result {wanted}".strip()


@pytest.mark.parametrize(("text", "wanted"), cases(DRUGS))
def test_drugs_and_dates(qualify, text, wanted):
    assert fields(*qualify(f"{{d Zorblax}} {text}"), text) == wanted


@pytest.mark.parametrize(("text", "wanted"), cases(AMOUNTS))
def test_amounts(qualify, text, wanted):
    assert fields(*qualify(f"{{s Uses}} {text}"), text) == f"amount {wanted}".strip()


def test_a_flag_is_no_unit_and_a_value_that_was_left_behind_says_so(qualify):
    assert fields(*qualify("{t K} 3.1 L"), "3.1") == "result value=3.1"
    (record,) = qualify("{t EF} 55%, up from 25%")
    assert [(own["value"], own.get("earlier")) for own in record["attributes"]] == [(55, None), (25, True)]


def test_a_combinations_two_strengths_are_no_range(qualify):
    assert fields(*qualify("{d lisinopril-HCTZ} 20-25 mg"), "20-25 mg") == "strength value=20 second=25 unit=mg"
    (record,) = qualify("{d Entresto} 24-26 mg", name="sacubitril and valsartan")
    assert fields(record, "24-26 mg") == "strength value=24 second=26 unit=mg"


def test_a_site_has_its_concept_and_may_hold_a_side(qualify):
    knee, lobe, neck = qualify("{p pain in both knees}, {p RLL mass}, {p cervical mass}")
    assert fields(knee, "both knees") == "site value=MESH:D007717 name=Knee"
    assert fields(knee, "both") == "side value=bilateral"
    assert [own["value"] for own in lobe["attributes"]] == ["MESH:D008168", "right"]
    assert fields(neck, "cervical") == "site"


def test_each_site_is_the_bundled_vocabularys_concept(monkeypatch, sh):
    monkeypatch.setenv("CONCH_CACHE", sh.environment["CONCH_CACHE"])
    monkeypatch.delenv("CONCH_INDEX", raising=False)
    index = open_index(None)
    sites = {concept: name for concept, name, _ in data.rows("body-sites.tsv") if concept != "-"}
    assert {concept: index.with_id(concept).name for concept in sites} == sites


def test_a_daily_abbreviation_after_a_dose_is_once_a_day(qualify):
    assert [own["attributes"][1]["value"] for own in qualify("{d ramipril} 5 mg od", "{d senna} 15 mg ON")] == [1, 1]
