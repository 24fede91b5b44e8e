import gzip

from recipes.datasets import checksum


def test_a_target_names_the_data_sets_that_it_lacks(sh):
    sh.write("data/gold/maccrobat/1.txt", "invented")
    said = sh("CONCH_DATA=data python -m recipes.datasets accuracy", status=1).stderr
    assert "gold/notes: 90 notes" in said
    assert "maccrobat" not in said
    sh.write("data/gold/notes/1.txt", "invented")
    assert "gold/notes has the checksum" in sh("CONCH_DATA=data python -m recipes.datasets accuracy").stderr


def test_a_checksum_does_not_depend_on_the_compression(sh):
    assert checksum(sh.write("a.gz", gzip.compress(b"text", 1))) == checksum(sh.write("a", "text")) == "982d9e3eb996"
