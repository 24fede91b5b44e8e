"""Doses, results, sites, times and the other attributes of a mention."""
