"""FHIR R4: notes from its documents, and mentions as its clinical resources."""
