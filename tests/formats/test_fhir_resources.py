"""Mentions as FHIR. All notes, patients and codes here are invented."""

import base64
import json
import warnings
from itertools import product

import pytest
from fhir.resources.R4B import get_fhir_model_class
from fhirclient.models.fhirelementfactory import FHIRElementFactory
from hypothesis import given, settings
from hypothesis import strategies as st

from conch_tools.formats.fhir.resources import fhir_resources

KINDS = {"Condition", "MedicationStatement", "AllergyIntolerance", "Observation", "Procedure", "FamilyMemberHistory"}
NOTE = """Allergies: penicillin

Family History:
Mother had breast cancer.

Medications:
metformin 500 mg PO BID

Assessment:
Hypertension. Denies fever. Return if chest pain. Potassium 5.3 mmol/L. Appendectomy in 2004.
"""


def valid(resource):
    """fhirclient has R4's elements and cardinalities. fhir.resources, for R4B, adds the patterns of the primitives."""
    assert FHIRElementFactory.instantiate(resource["resourceType"], resource).as_json() == resource
    get_fhir_model_class(resource["resourceType"]).model_validate(resource)
    return resource


def written(label, *attributes, patient_field=None, **fields):
    span = {"doc": "n1", "start": 3, "end": 7, "text": "word", "meta": {"patient_id": 7}, "assertion": "present"}
    span["attributes"] = [{"start": 10 + n, "end": 11 + n, "text": "t"} | own for n, own in enumerate(attributes)]
    with warnings.catch_warnings(record=True, action="always") as caught:
        resources = list(map(valid, fhir_resources([span | {"label": label} | fields], patient_field)))
    assert resources or "left out" in str(caught[-1].message)
    return resources


def code_of(concept):
    return concept["coding"][0]["code"]


def test_a_document_becomes_resources_of_every_kind_that_point_back_to_it(sh):
    content = [{"attachment": {"contentType": "text/plain", "data": base64.b64encode(NOTE.encode()).decode()}}]
    document = {"resourceType": "DocumentReference", "id": "d1", "subject": {"reference": "Patient/p1"}}
    sh("conch-extract > found", json.dumps(document | {"date": "2026-01-31T10:00:00Z", "content": content}))
    done = sh("conch-convert found --to fhir")
    resources = [valid(json.loads(line)) for line in done.stdout.splitlines()]
    assert {resource["resourceType"] for resource in resources} == KINDS
    assert "left out hypothetical mentions: 1" in done.stderr
    by_text = {}
    for resource in resources:
        note, offset, length = (list(own.values())[1] for own in resource["extension"][0]["extension"])
        assert note == {"reference": "DocumentReference/d1"}
        assert resource.get("subject", resource.get("patient")) == {"reference": "Patient/p1"}
        assert resource["meta"]["security"][0]["code"] == "AIAST"
        by_text[NOTE[offset : offset + length]] = resource
    assert code_of(by_text["fever"]["verificationStatus"]) == "refuted"
    assert code_of(by_text["breast cancer"]["relationship"]) == "MTH"
    assert by_text["Potassium"]["valueQuantity"]["value"] == 5.3
    assert by_text["metformin"]["dosage"][0]["text"] == "500 mg PO BID"
    assert (by_text["Appendectomy"]["status"], by_text["Appendectomy"]["performedDateTime"]) == ("completed", "2004")
    assert len({resource["id"] for resource in resources}) == len(resources)
    assert sh("tail -n 1 found | conch-convert --to fhir").stdout == done.stdout.splitlines(keepends=True)[-1]


def test_without_a_patient_or_an_assertion_the_error_says_what_to_do(sh):
    span = {"doc": "1", "start": 0, "end": 4, "text": "gout", "label": "problem", "meta": {"Who": "A 7"}}
    assert "conch-assert" in sh.error("conch-convert --to fhir", json.dumps(span))
    span["assertion"] = "present"
    assert "--keep patient_id" in sh.error("conch-convert --to fhir", json.dumps(span))
    (resource,) = sh.records("conch-convert --to fhir --patient-field who", json.dumps(span))
    assert resource["subject"] == {"type": "Patient", "identifier": {"value": "A 7"}}


def test_codes_have_their_systems_and_meta_its_references():
    meta = {"MRN": "0042", "encounter": "Encounter?identifier=urn:x|9", "Note Date": "2026-01-31 10:00"}
    (condition,) = written("problem", code="ICD10CM:M10.9", code_name="Gout, unspecified", cui="HP:1", meta=meta)
    assert condition["code"]["coding"] == [
        {"system": "http://hl7.org/fhir/sid/icd-10-cm", "code": "M10.9", "display": "Gout, unspecified"},
        {"system": "http://human-phenotype-ontology.org", "code": "HP:1"},
    ]
    assert condition["subject"]["identifier"] == {"value": "0042"}
    assert condition["encounter"]["identifier"] == {"system": "urn:x", "value": "9"}
    assert condition["recordedDate"] == "2026-01-31"


def ucum(value, unit):
    return {"value": value, "unit": unit, "system": "http://unitsofmeasure.org", "code": unit}


STRENGTH = {"kind": "strength", "value": 5, "unit": "mg"}


@pytest.mark.parametrize(
    ("attributes", "wanted"),
    [
        ([STRENGTH], {"doseAndRate": [{"doseQuantity": ucum(5, "mg")}]}),
        (
            [STRENGTH, {"kind": "dose", "value": 2, "unit": "{tbl}"}],
            {"doseAndRate": [{"doseQuantity": ucum(2, "{tbl}")}]},
        ),
        ([STRENGTH | {"value": 9, "earlier": True}, STRENGTH], {"doseAndRate": [{"doseQuantity": ucum(5, "mg")}]}),
        ([{"kind": "dose", "value": 5, "unit": "mg/h"}], {"doseAndRate": [{"rateQuantity": ucum(5, "mg/h")}]}),
        ([STRENGTH, STRENGTH], {}),
        ([{"kind": "frequency", "value": 4, "comparator": "<="}], {}),
        ([STRENGTH | {"second": 325}], {}),
        ([STRENGTH | {"unit": "mg/mL"}], {}),
        ([{"kind": "route", "value": "oral"}], {"route": {"text": "oral"}}),
        (
            [{"kind": "frequency", "value": 0.4286}],
            {"timing": {"repeat": {"frequency": 3, "period": 7, "periodUnit": "d"}}},
        ),
        (
            [{"kind": "frequency", "value": 4, "high": 6, "as_needed": True}],
            {
                "timing": {"repeat": {"frequency": 4, "frequencyMax": 6, "period": 1, "periodUnit": "d"}},
                "asNeededBoolean": True,
            },
        ),
        ([{"kind": "duration", "value": 5, "unit": "d"}], {"timing": {"repeat": {"boundsDuration": ucum(5, "d")}}}),
    ],
)
def test_dosages(attributes, wanted):
    (statement,) = written("treatment", *attributes, code="RXNORM:1")
    assert statement["dosage"][0].pop("text")
    assert (statement["status"], statement["dosage"]) == ("active", [wanted])


@pytest.mark.parametrize(
    ("result", "wanted"),
    [
        ({"value": 0, "comparator": ">"}, {"valueQuantity": {"value": 0, "comparator": ">"}}),
        ({"value": 35, "high": 40, "unit": "%"}, {"valueRange": {"low": ucum(35, "%"), "high": ucum(40, "%")}}),
        ({"value": "negative"}, {"valueCodeableConcept": {"text": "negative"}}),
        ({"value": 4, "second": 5}, {"valueString": "t"}),
    ],
)
def test_results(result, wanted):
    (observation,) = written("test", {"kind": "result", "value": 1, "earlier": True}, {"kind": "result"} | result)
    assert {name: value for name, value in observation.items() if name.startswith("value")} == wanted


def test_a_result_has_the_date_of_its_column():
    results = [{"kind": "result", "value": n, "date": f"2024-0{n}-15"} for n in (1, 2)]
    assert [own["effectiveDateTime"] for own in written("test", *results)] == ["2024-01-15", "2024-02-15"]


def test_a_blood_pressure_has_two_components():
    (observation,) = written("test", {"kind": "result", "value": 118, "second": 64}, code="LNC:85354-9")
    parts = [(code_of(own["code"]), own["valueQuantity"]) for own in observation["component"]]
    assert parts == [("8480-6", {"value": 118}), ("8462-4", {"value": 64})]


def test_a_planned_procedure_is_not_completed_and_a_relatives_denial_is_not_the_patients():
    meta = {"patient": "Patient/1", "date": "2026-01-31"}
    (procedure,) = written("treatment", {"kind": "time", "value": "2026-03"}, types=["T061"], meta=meta)
    assert procedure["status"] == "unknown"
    assert written("problem", assertion="absent", section="family_history") == []
    assert written("problem", assertion="someone_else", cue="roommate") == []


MENTIONS = [
    ("problem", "T047", [None]),
    ("treatment", "T121", [None, "stopped", "allergy", "avoid"]),
    ("treatment", "T061", [None]),
    ("test", "T060", [None]),
    ("social", "T055", [None, "current"]),
]
ASSERTIONS = {  # with the ways in which a resource may say so
    "present": set(),
    "someone_else": set(),
    "absent": {"refuted", "not-taken", "not-done", "absent"},
    "possible": {"unconfirmed"},
    "hypothetical": set(),
}
NUMBERS = st.integers(0, 500) | st.sampled_from([0.5, 0.1429, 4.8])
ATTRIBUTES = st.fixed_dictionaries(
    {
        "kind": st.sampled_from(
            "strength dose route frequency duration result site side stage time relative amount".split()
        )
    },
    optional={
        "value": NUMBERS | st.sampled_from(["aunt", "2024-02", "2024-02-31", "MESH:D1"]),
        "high": NUMBERS,
        "second": NUMBERS,
        "unit": st.sampled_from(["mg", "d", "mg/h"]),
        "comparator": st.sampled_from(["<", "~"]),
    },
)


@given(st.lists(ATTRIBUTES, max_size=4), st.booleans(), st.sampled_from(["0", "a b\n", "2026-01-31T10:00:00+01:00"]))
@settings(max_examples=15)
def test_every_resource_is_valid_and_only_what_is_present_reads_as_a_fact(attributes, historical, kept):
    attributes = [*attributes, {"kind": "result", "value": 1}]
    meta = dict.fromkeys(["patient", "encounter", "date"], kept)
    for (label, kind, statuses), assertion in product(MENTIONS, ASSERTIONS):
        for status in statuses:
            fields = {"types": [kind], "assertion": assertion, "status": status, "historical": historical, "meta": meta}
            for resource in written(label, *attributes, **fields, text="a\n\x01b"):
                says = [resource.get("status"), resource.get("valueCodeableConcept", {}).get("text")]
                says += [code_of(resource["verificationStatus"])] if "verificationStatus" in resource else []
                if assertion == "someone_else":
                    assert resource["resourceType"] == "FamilyMemberHistory"
                elif assertion != "present":
                    assert set(says) & ASSERTIONS[assertion]
                assert status != "avoid"


@pytest.mark.parametrize(
    ("attributes", "fields", "statuses"),
    [
        ([], {}, ["active", "confirmed"]),
        ([], {"historical": True}, ["confirmed"]),
        ([], {"section": "allergies"}, ["confirmed"]),
        ([{"kind": "course", "value": "resolved"}], {"assertion": "absent"}, ["resolved", "unconfirmed"]),
    ],
)
def test_a_condition_is_active_only_if_the_note_says_so(attributes, fields, statuses):
    (condition,) = written("problem", *attributes, **fields)
    assert [code_of(value) for name, value in condition.items() if name.endswith("Status")] == statuses
