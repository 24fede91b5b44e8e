"""All notes here are invented."""

import json


def test_spans_are_marked_in_their_note_or_in_their_sentences(sh):
    sh.write("n.txt", "Seen today.\nDenies SOB. Off metformin.\n")
    sh("conch-extract n.txt > found.jsonl")
    first, second = "Denies [SOB | problem, absent, Dyspnea].", "Off [metformin | treatment, stopped]."
    assert sh("conch-view found.jsonl --notes n.txt").stdout == f"== n ==\nSeen today.\n{first} {second}\n\n"
    assert sh("conch-view found.jsonl").stdout == f"== n ==\n{first}\n{second}\n\n"
    assert "\x1b[1;31;9mSOB\x1b[0m" in sh("conch-view found.jsonl --color").stdout


def test_no_text_can_command_the_terminal(sh):
    bad = "\x1b]0;x\x07\x9b\r\u202e"
    span = {"doc": bad, "start": 0, "end": len(bad), "text": bad, "label": bad, "name": f"x{bad}", "status": bad}
    shown = sh("conch-view", json.dumps(span)).stdout
    assert shown.replace("\n", "").isprintable()
    assert shown.count(r"\x1b]0;x\x07\x9b\r\u202e") == 5


def test_gold_gives_hits_misses_and_false_finds(sh):
    sh.write("gold.bio", "Has O\ngout B-disease\n, O\nthe B-disease\nand O\nasthma O\n")
    shown = sh("conch-extract gold.bio | conch-view --gold gold.bio --map disease=problem").stdout
    assert "Has [gout | HIT, problem] , [the | MISS, problem] and [asthma | FALSE FIND, problem]" in shown
