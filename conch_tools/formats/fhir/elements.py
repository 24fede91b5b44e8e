"""A mention's parts in FHIR's data types: its concept, its quantities, and its references to patient and note."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from typing import Any

from conch_tools.schema import Attribute, Span

Element = dict[str, Any]

# By UMLS's name for a source, or an ontology's prefix.
SYSTEMS = {
    "ICD10CM": "http://hl7.org/fhir/sid/icd-10-cm",
    "ICD10": "http://hl7.org/fhir/sid/icd-10",
    "ICD10PCS": "http://www.cms.gov/Medicare/Coding/ICD10",
    "ICD9CM": "http://hl7.org/fhir/sid/icd-9-cm",
    "RXNORM": "http://www.nlm.nih.gov/research/umls/rxnorm",
    "LNC": "http://loinc.org",
    "CVX": "http://hl7.org/fhir/sid/cvx",
    "SNOMEDCT_US": "http://snomed.info/sct",
    "CPT": "http://www.ama-assn.org/go/cpt",
    "ATC": "http://www.whocc.no/atc",
    "MESH": "https://www.nlm.nih.gov/mesh",
    "MSH": "https://www.nlm.nih.gov/mesh",
}
_ONTOLOGIES = {"HP": "http://human-phenotype-ontology.org", "MONDO": "http://purl.obolibrary.org/obo/mondo.owl"}
_UMLS, _UCUM = "http://www.nlm.nih.gov/research/umls", "http://unitsofmeasure.org"
_INDEX = "urn:conch-tools:concept"  # for the ids that only the index knows

_ID = r"[A-Za-z0-9.-]{1,64}"
_DATE = re.compile(r"(\d{4}(?:-\d\d){0,2})(?:(T\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[+-]\d\d:\d\d))|[T ].*)?", re.ASCII)


def hl7_code(system: str, code: str | None) -> Element | None:
    """A CodeableConcept from one of HL7's own code systems, such as `condition-clinical`."""
    return {"coding": [{"system": f"http://terminology.hl7.org/CodeSystem/{system}", "code": code}]} if code else None


def coding(code: str, name: object = None) -> Element:
    """Split a code such as `LNC:2823-3` into its system's URI and the rest. An ontology's codes keep their prefix."""
    prefix, _, rest = code.partition(":")
    display = name if isinstance(name, str) else None
    if prefix in SYSTEMS and rest:
        return {"system": SYSTEMS[prefix], "code": rest, "display": display}
    system = _UMLS if re.fullmatch(r"C\d{7}", code) else _ONTOLOGIES.get(prefix, _INDEX)
    return {"system": system, "code": code, "display": display}


def concept(span: Span) -> Element:
    """The mention's own code, then its concept's id. The concept's other `codes` need not fit these words."""
    names = {span.get("code"): span.get("code_name")}
    names.setdefault(span.get("cui"), span.get("name"))
    return {"coding": [coding(code, name) for code, name in names.items() if code], "text": span["text"]}


def attributes(span: Span, *kinds: str) -> list[Attribute]:
    """Those of these kinds, without the earlier values of `fell from 2.1 to 1.4`."""
    return [own for own in span.get("attributes") or () if own["kind"] in kinds and not own.get("earlier")]


def only(span: Span, kind: str) -> Attribute | None:
    """The attribute of a kind, unless there are several, when we cannot tell which holds."""
    found = attributes(span, kind)
    return found[0] if len(found) == 1 else None


def measure(attribute: Attribute | None) -> tuple[str, Element] | None:
    """A number as a Quantity or a Range, after its type's name. A word, or a pair such as 5/325, is neither."""
    if attribute is None or "second" in attribute or isinstance(value := attribute.get("value", ""), str):
        return None
    unit, comparator = attribute.get("unit"), attribute.get("comparator")
    if "high" in attribute:
        return (
            None if comparator else ("Range", {"low": quantity(value, unit), "high": quantity(attribute["high"], unit)})
        )
    if comparator not in (None, "<", "<=", ">=", ">"):
        return None
    return "Quantity", quantity(value, unit) | {"comparator": comparator}


def quantity(value: object, unit: str | None) -> Element:
    return {"value": value, "unit": unit, "system": unit and _UCUM, "code": unit}


def body_sites(span: Span) -> list[Element]:
    sites = attributes(span, "site") or attributes(span, "side")
    return [
        {
            "coding": [coding(code, own.get("name"))] if ":" in (code := str(own.get("value"))) else [],
            "text": own["text"],
        }
        for own in sites
    ]


def reference(kind: str, value: object, is_identifier: bool = False) -> Element | None:
    """A Reference from an id, from a reference such as `Patient/12`, or from a search by identifier."""
    if not (text := str(value).strip() if type(value) in (str, int) else ""):
        return None
    if search := re.fullmatch(rf"{kind}\?identifier=(?:(\S*)\|)?(.+)", text):
        return {"type": kind, "identifier": {"system": search[1], "value": search[2]}}
    if not is_identifier and re.fullmatch(rf"(?:urn|https?):\S+|[A-Z][A-Za-z]+/{_ID}(?:/_history/{_ID})?", text):
        return {"reference": text}
    if not is_identifier and re.fullmatch(_ID, text):
        return {"reference": f"{kind}/{text}"}
    return {"type": kind, "identifier": {"value": text}}


def date_time(value: object) -> str | None:
    """An ISO 8601 date as FHIR's dateTime. That allows no time without a zone, so such a time is dropped."""
    if isinstance(value, str) and (match := _DATE.fullmatch(value.strip())):
        day, time = match[1], match[2] or ""
        with suppress(ValueError):
            datetime.fromisoformat(day + time if time else f"{day}-01-01"[:10])
            return day + time
    return None


def pruned(element: Any) -> Any:
    """FHIR allows no null, empty string, empty list or empty object, and no control character."""
    if isinstance(element, dict):
        return {name: own for name, value in element.items() if (own := pruned(value)) not in _EMPTY}
    if isinstance(element, list):
        return [own for value in element if (own := pruned(value)) not in _EMPTY]
    return " ".join(re.sub(r"[\0-\x1f]", " ", element).split()) if isinstance(element, str) else element


_EMPTY: Sequence[object] = (None, "", [], {})
