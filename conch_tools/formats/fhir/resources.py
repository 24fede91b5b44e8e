"""Mentions as Condition, MedicationStatement, AllergyIntolerance, Observation, Procedure and FamilyMemberHistory.

A mention is written only where its resource can say how the note asserts it. The rest are counted in warnings.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import orjson
from xxhash import xxh3_128_hexdigest

from conch_tools import __version__, data
from conch_tools.errors import InputError
from conch_tools.formats.fhir import elements
from conch_tools.formats.fhir.elements import Element, attributes, body_sites, concept, hl7_code, measure, only
from conch_tools.reporting import warn
from conch_tools.schema import PROBLEM, SOCIAL, TEST, TREATMENT, Attribute, Span, role_of
from conch_tools.storage.tables import column_name

# The keys of `meta`, in order of preference: our own for FHIR notes, then MIMIC's, OMOP's and Epic's columns.
PATIENT_KEYS = ("patient", "patient_id", "patientid", "subject_id", "person_id", "pat_id", "mrn")
ENCOUNTER_KEYS = ("encounter", "encounter_id", "hadm_id", "visit_occurrence_id", "pat_enc_csn_id")
DATE_KEYS = ("date", "note_date", "note_datetime", "chartdate", "charttime")

_VERIFICATION = {"present": "confirmed", "conditional": "confirmed", "possible": "unconfirmed", "absent": "refuted"}
_TERMS = data.word_lists("fhir-terms.tsv")
_RELATIONSHIPS = dict(pair.split(":") for pair in _TERMS["relatives"])
_GROUPS = {group: set(types.split()) for group, _, types in data.rows("semantic-groups.tsv")}
_DIAGNOSTIC_PROCEDURE = "T060"
_BLOOD_PRESSURE = _TERMS["blood_pressure"]
_PRESSURES = {"LNC:8480-6": "Systolic blood pressure", "LNC:8462-4": "Diastolic blood pressure"}
_BY_MACHINE = {
    "system": "http://terminology.hl7.org/CodeSystem/v3-ObservationValue",
    "code": "AIAST",
    "display": "Artificial Intelligence asserted",
}


class Context(NamedTuple):
    """What a note's `meta` says."""

    patient: Element
    encounter: Element | None
    date: str | None
    note: Element


def fhir_resources(spans: Iterable[Span], patient_field: str | None = None) -> Iterator[Element]:
    counts = Counter[str]()
    for number, span in enumerate(spans, 1):
        if not span.get("assertion"):
            raise InputError(f'record {number}: it has no "assertion", so it could be negated; pass it to conch-assert')
        context = _context(span, number, patient_field, counts)
        made = _resources(span, context)
        if isinstance(made, str):
            counts[f"left out {made}"] += 1
        else:
            yield from (_finished(resource, part, span, context) for part, resource in enumerate(made))
    for kind, count in counts.items():
        warn(f"{kind}: {count:,}")


def _context(span: Span, number: int, patient_field: str | None, counts: Counter[str]) -> Context:
    meta = {column_name(key): value for key, value in (span.get("meta") or {}).items() if value not in (None, "")}

    def first(keys: Sequence[str]) -> str:
        return next(filter(meta.__contains__, keys), "")

    key = column_name(patient_field) if patient_field else first(PATIENT_KEYS)
    if not (patient := elements.reference("Patient", meta.get(key), is_identifier=key == "mrn")):
        raise InputError(
            f"record {number}: its meta names no patient; extract with --keep patient_id, or keep another column and "
            "name it here with --patient-field"
        )
    date = elements.date_time(meta.get(first(DATE_KEYS)))
    if first(DATE_KEYS) and not date:
        counts["mentions without their note's date, which is not written as YYYY-MM-DD"] += 1
    note = {"type": "DocumentReference", "identifier": {"value": span["doc"]}}
    is_fhir = re.fullmatch(r"(DocumentReference|DiagnosticReport)/\S+", str(meta.get("resource")))
    encounter = elements.reference("Encounter", meta.get(first(ENCOUNTER_KEYS)))
    return Context(patient, encounter, date, {"reference": meta["resource"]} if is_fhir else note)


def _finished(resource: Element, part: int, span: Span, context: Context) -> Element:
    """Add the id, which depends only on where the mention is, and the marks of its origin."""
    place = [context.patient, context.note, span["start"], span["end"], part]
    origin = [
        {"url": "reference", "valueReference": context.note},
        {"url": "offset", "valueInteger": span["start"]},
        {"url": "length", "valueInteger": span["end"] - span["start"]},
    ]
    finished: Element = elements.pruned(
        {
            "resourceType": resource["resourceType"],
            "id": xxh3_128_hexdigest(orjson.dumps(elements.pruned(place))),
            "meta": {"source": f"urn:conch-tools:{__version__}", "security": [_BY_MACHINE]},
            "extension": [{"url": "http://hl7.org/fhir/StructureDefinition/derivation-reference", "extension": origin}],
            **resource,
        }
    )
    return finished


def _resources(span: Span, context: Context) -> list[Element] | str:
    """A mention's resources, or else the kind of mention that it is and that has none."""
    role, assertion, status = role_of(span), str(span.get("assertion")), span.get("status")
    if role not in (PROBLEM, TREATMENT, TEST, SOCIAL):
        return "mentions that are no problem, treatment, test or social history"
    in_family = span.get("section") == "family_history" or bool(attributes(span, "relative"))
    if assertion == "someone_else" or (in_family and _VERIFICATION.get(assertion) != "confirmed"):
        is_relatives = in_family or (span.get("cue") or "").lower().startswith(tuple(_TERMS["family"]))
        if assertion == "someone_else" and role == PROBLEM and is_relatives:
            return _family_histories(span, context)
        return "other people's mentions that are no relative's problem"
    if assertion not in _VERIFICATION:
        return "hypothetical mentions"
    if status == "allergy":
        return [_allergy(span, context)]
    if role == PROBLEM:
        return [_condition(span, context)]
    if assertion == "possible" or status == "avoid":
        return "treatments, tests and habits that are only possible, or to be avoided"
    if role == SOCIAL:
        return [_habit(span, context)]
    types = set(span.get("types") or ())
    if role == TEST:
        if assertion != "absent" and (observations := _observations(span, context)):
            return observations
        is_procedure = _DIAGNOSTIC_PROCEDURE in types and not (span.get("code") or "").startswith("LNC:")
        return [_procedure(span, context)] if is_procedure else "measurements without a result"
    if _is_drug(span):
        return [_medication(span, context)]
    return [_procedure(span, context)] if types & _GROUPS["PROC"] else "devices, and treatments of no known kind"


def _is_drug(span: Span) -> bool:
    if (span.get("code") or "").startswith(("RXNORM:", "CVX:")):
        return True
    types = set(span.get("types") or ())
    return bool(types & _GROUPS["CHEM"] if types else attributes(span, "strength", "dose", "form"))


def _time(attribute: Attribute | None) -> str | None:
    return elements.date_time(attribute.get("value")) if attribute else None


def _condition(span: Span, context: Context) -> Element:
    verification, severity = _VERIFICATION[str(span["assertion"])], only(span, "severity")
    clinical: str | None
    if any(own.get("value") == "resolved" for own in attributes(span, "course")):
        # `Cough resolved` is absent now, but was never ruled out.
        clinical, verification = "resolved", verification.replace("refuted", "unconfirmed")
    else:
        # What is told as history, or as the reaction to an allergen, may be over or not.
        is_open = verification != "confirmed" or span.get("historical") or span.get("section") == "allergies"
        clinical = None if is_open else "active"
    return {
        "resourceType": "Condition",
        "clinicalStatus": hl7_code("condition-clinical", clinical),
        "verificationStatus": hl7_code("condition-ver-status", verification),
        "severity": severity and {"text": severity["text"]},
        "code": concept(span),
        "bodySite": body_sites(span),
        "subject": context.patient,
        "encounter": context.encounter,
        "recordedDate": context.date,
        "stage": [{"summary": {"text": own["text"]}} for own in attributes(span, "stage")],
    }


def _allergy(span: Span, context: Context) -> Element:
    verification = _VERIFICATION[str(span["assertion"])]
    return {
        "resourceType": "AllergyIntolerance",
        "clinicalStatus": hl7_code(
            "allergyintolerance-clinical", "inactive" if verification == "refuted" else "active"
        ),
        "verificationStatus": hl7_code("allergyintolerance-verification", verification),
        "code": concept(span),
        "patient": context.patient,
        "encounter": context.encounter,
        "recordedDate": context.date,
    }


def _family_histories(span: Span, context: Context) -> list[Element]:
    """One for each relative. Without one, the relationship is just `family member`."""
    relatives = [(own["text"], str(own.get("value"))) for own in attributes(span, "relative")]
    return [
        {
            "resourceType": "FamilyMemberHistory",
            "status": "partial",
            "patient": context.patient,
            "date": context.date,
            "relationship": {**(hl7_code("v3-RoleCode", _RELATIONSHIPS.get(word, "FAMMEMB")) or {}), "text": text},
            "condition": [{"code": concept(span)}],
        }
        for text, word in relatives or [("", "")]
    ]


def _medication(span: Span, context: Context) -> Element:
    if span["assertion"] == "absent":
        status = "not-taken"
    elif span.get("status") == "stopped":
        status = "stopped"
    else:
        status = "unknown" if span.get("historical") or (span.get("code") or "").startswith("CVX:") else "active"
    return {
        "resourceType": "MedicationStatement",
        "status": status,
        "medicationCodeableConcept": concept(span),
        "subject": context.patient,
        "context": context.encounter,
        "dateAsserted": context.date,
        "dosage": [_dosage(span)],
    }


def _dosage(span: Span) -> Element:
    """`text` has all the words. The other elements have only what is certain."""
    parts = attributes(span, "strength", "dose", "form", "route", "frequency", "duration")
    words = [own["text"] for n, own in enumerate(parts) if not n or own["start"] >= parts[n - 1]["end"]]
    route, repeat = only(span, "route"), _repeat(only(span, "frequency"))
    if (duration := measure(only(span, "duration"))) and duration[1].get("code", "d") == "d":
        repeat["boundsRange" if duration[0] == "Range" else "boundsDuration"] = duration[1]
    return {
        "text": " ".join(words),
        "timing": {"repeat": repeat},
        "asNeededBoolean": any(own.get("as_needed") for own in parts) or None,
        "route": route and {"text": str(route.get("value", route["text"]))},
        "doseAndRate": [_dose(span)],
    }


def _dose(span: Span) -> Element | None:
    """The dose or, without one, the strength: `500 mg` alone is what is taken, but `2%` or `5 mg/mL` is not."""
    given = only(span, "dose" if attributes(span, "dose") else "strength")
    if not given or not (unit := given.get("unit")) or "comparator" in given or not (amount := measure(given)):
        return None
    if given["kind"] == "strength" and ("/" in unit or "%" in unit):
        return None
    return {("rate" if unit.endswith(("/min", "/h", "/d")) else "dose") + amount[0]: amount[1]}


def _repeat(frequency: Attribute | None) -> Element:
    """Times a day in whole numbers: 2 is twice in 1 day, and 0.1429 is once in 7."""
    if not frequency or isinstance(low := frequency.get("value", ""), str) or not 0 < low < 10_000:
        return {}
    if "comparator" in frequency:  # `up to 4 times a day` is a limit, and no schedule
        return {}
    high = max(frequency.get("high", low), low)
    if low % 1 == high % 1 == 0:
        return {
            "frequency": int(low),
            "frequencyMax": int(high) if high > low else None,
            "period": 1,
            "periodUnit": "d",
        }
    for times in range(1, 8) if high == low else []:
        if (days := round(times / low)) and round(times / days, 4) == low:
            return {"frequency": times, "period": days, "periodUnit": "d"}
    return {}


def _observation(span: Span, context: Context) -> Element:
    return {
        "resourceType": "Observation",
        "status": "final",
        "code": concept(span),
        "subject": context.patient,
        "encounter": context.encounter,
    }


def _observations(span: Span, context: Context) -> list[Element]:
    """One for each result. It has a date only if each result has one: a note may quote last year's value."""
    results = [own for own in span.get("attributes") or () if own["kind"] == "result"]
    times = attributes(span, "time")
    dates = list(map(_time, times)) if len(times) == len(results) else [None] * len(results)
    dates = [result.get("date") or date for result, date in zip(results, dates, strict=True)]  # its column's
    return [
        _observation(span, context) | {"effectiveDateTime": date} | _value(result, span)
        for result, date in zip(results, dates, strict=True)
        if date or not result.get("earlier")
    ]


def _value(attribute: Attribute, span: Span) -> Element:
    value = attribute.get("value")
    if amount := measure(attribute):
        return {f"value{amount[0]}": amount[1]}
    if isinstance(value, str):
        return {"valueCodeableConcept": {"text": value}}
    is_pair = value and "second" in attribute and not attribute.keys() & {"high", "comparator"}
    if not (is_pair and _BLOOD_PRESSURE & {span.get("code"), span.get("cui")}):
        return {"valueString": attribute["text"]}
    return {
        "component": [
            {
                "code": {"coding": [elements.coding(*code)]},
                "valueQuantity": elements.quantity(own, attribute.get("unit")),
            }
            for code, own in zip(_PRESSURES.items(), [value, attribute["second"]], strict=True)
        ]
    }


def _habit(span: Span, context: Context) -> Element:
    is_denied = span["assertion"] == "absent" and span.get("status") not in ("never", "former")
    return _observation(span, context) | {
        "category": [hl7_code("observation-category", "social-history")],
        "effectiveDateTime": context.date,
        "valueCodeableConcept": {"text": "absent" if is_denied else span.get("status") or "present"},
        "component": [{"code": {"text": "amount"}, **_value(own, span)} for own in attributes(span, "amount")],
    }


def _procedure(span: Span, context: Context) -> Element:
    """A planned procedure is `present` too, so only one that is told as past counts as completed."""
    time = _time(only(span, "time"))
    is_past = span.get("historical") or (time and context.date and time[:10] < context.date[: len(time[:10])])
    if span["assertion"] == "absent":
        status = "not-done"
    else:
        status = "stopped" if span.get("status") == "stopped" else "completed" if is_past else "unknown"
    return {
        "resourceType": "Procedure",
        "status": status,
        "code": concept(span),
        "subject": context.patient,
        "encounter": None if is_past else context.encounter,
        "performedDateTime": time if status == "completed" else None,
        "bodySite": body_sites(span),
    }
