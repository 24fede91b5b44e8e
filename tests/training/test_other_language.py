"""Dutch, from nothing but notes, a treebank and a terminology. All of them are invented."""

import random

import pytest

NOUNS = {"koorts": "C1", "hoofdpijn": "C2", "longontsteking": "C3", "fiets": None, "tuin": None}
ADJECTIVES = ["hoge", "zware", "lichte"]


def sentences(count):
    """Rows of word, tag, head and relation."""
    rng = random.Random(0)
    for _ in range(count):
        yield [
            (rng.choice(["Zij", "Hij"]), "PRON", 2, "nsubj"),
            (rng.choice(["heeft", "had", "meldt"]), "VERB", 0, "root"),
            ("een", "DET", 5, "det"),
            (rng.choice(ADJECTIVES), "ADJ", 5, "amod"),
            (rng.choice(list(NOUNS)), "NOUN", 2, "obj"),
            (".", "PUNCT", 2, "punct"),
        ]


def conllu(rows):
    lines = (
        f"{n}\t{word}\t_\t{tag}\t_\t_\t{head}\t{role}\t_\t_\n" for n, (word, tag, head, role) in enumerate(rows, 1)
    )
    return "# text = invented\n" + "".join(lines)


def conll2000(rows):
    chunks = {"DET": "B-NP", "ADJ": "I-NP", "NOUN": "I-NP"}
    return "".join(f"{word} {tag} {chunks.get(tag, 'O')}\n" for word, tag, _, _ in rows)


@pytest.fixture(scope="module")
def dutch(module_sh):
    sh = module_sh
    sh.write("notes.txt", "\n".join(" ".join(row[0] for row in rows) for rows in sentences(300)))
    sh.write("terms.csv", "id,name,type\n" + "".join(f"{cui},{name},T184\n" for name, cui in NOUNS.items() if cui))
    sh.write("rules.csv", "cue,effect\nnooit,absent\n")
    sh("conch-train vectors notes.txt --dimensions 16 --out nl.vectors")
    sh("conch-index terms.csv --language DUT --vectors nl.vectors --out nl.conch")
    return sh


@pytest.mark.parametrize("write", [conllu, conll2000])
def test_end_to_end(dutch, write):
    dutch.write("treebank", "\n".join(map(write, sentences(100))))
    dutch("conch-train chunker treebank --language DUT --out nl.chunker")
    note = "Zij heeft een zware longontsteking. Hij had een lichte fiets. Nooit had hij een hoge koorts."
    found = dutch.records("conch-extract --chunker nl.chunker --index nl.conch --rules rules.csv", note)
    assert [(span["text"], span["cui"], span["assertion"], span["language"]) for span in found] == [
        ("een zware longontsteking", "C3", "present", "DUT"),
        ("een hoge koorts", "C1", "absent", "DUT"),
    ]


def test_english_shorthand_and_rules_are_never_applied_silently(dutch):
    done = dutch("conch-chunk | conch-compose --index nl.conch", "Hij had CHF.")
    assert "English shorthand is ignored" in done.stderr
    assert "expansion" not in done.stdout
    assert "rules are English" in dutch.error("conch-extract --index nl.conch", "Geen koorts.")
