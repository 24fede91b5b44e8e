"""One spelling for each code system: UMLS's name for it."""

import re
from functools import lru_cache

_SPELLINGS = {
    "SNOMEDCT_US": "SCTID SCT SNOMED SNOMEDCT SNOMEDCTUS",
    "RXNORM": "RXNORM RXCUI",
    "LNC": "LNC LOINC",
    "MSH": "MSH MESH",
    "ICD10CM": "ICD10CM",
    "ICD10PCS": "ICD10PCS",
    "ICD10": "ICD10 ICD10WHO",
    "ICD9CM": "ICD9CM ICD9 ICD9PROC",
    "CPT": "CPT CPT4",
    "CVX": "CVX",
    "MDR": "MDR MEDDRA",
    "NCI": "NCI NCIT",
    "UMLS": "UMLS UMLSCUI",
    "OMIM": "OMIM MIM",
}
_SYSTEMS = {spelling: system for system, spellings in _SPELLINGS.items() for spelling in spellings.split()}
_RELEASE_DATE = re.compile(r"_20\d\d(?:_\d\d){0,2}$")


@lru_cache(1000)
def system_name(written: str) -> str:
    """`SCTID`, `SNOMED CT` and `SNOMEDCT_US_2025_09_01` are all `SNOMEDCT_US`. An unknown system stays as written."""
    return _SYSTEMS.get(re.sub(r"[\W_]", "", _RELEASE_DATE.sub("", written)).upper(), written)
