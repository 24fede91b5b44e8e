"""The one standard code of a mention."""
