"""All notes are invented."""


def test_wide_ranges_doubtful_thousands_and_limits(sh):
    note = "Insulin 2-24 units. Heparin 5.000 units. Take amoxicillin for up to 10 days."
    insulin, heparin, amoxicillin = (span["attributes"][0] for span in sh.records("conch-extract", note))
    assert (insulin["value"], insulin["high"]) == (2, 24)
    assert heparin["text"] == "5.000 units"
    assert "value" not in heparin
    assert (amoxicillin["kind"], amoxicillin["value"], amoxicillin["comparator"]) == ("duration", 10, "<=")
