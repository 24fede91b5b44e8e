"""A tiny invented language, in which only a phrase's own words tell its label, and tiny models of it."""

import random
from pathlib import Path

import pytest

PHRASES = {
    "problem": ["gout", "chest pain", "renal colic", "anemia", "left heart failure", "hives"],
    "test": ["biopsy", "blood culture", "serum sodium", "ultrasound"],
    "drug": ["aspirin", "insulin", "folic acid", "warfarin"],
    None: ["parking", "the weather", "his garden", "football"],
}
TYPES = {"problem": "T047", "test": "T060", "drug": "T121"}
FRAMES = [
    "We talked about {} and {} today.",
    "She asked about {} and {} again.",
    "They mentioned {} before {} twice.",
    "Nobody recalled {} after {} either.",
]


def invented_notes(count, seed, sentences=6, hints=False):
    """Each note's text, and its mentions as (start, end, label). Hints give a language model cause to learn labels."""
    rng, choices = random.Random(seed), [(label, phrase) for label, own in PHRASES.items() for phrase in own]
    for _ in range(count):
        text, mentions = "", []
        for _ in range(sentences):
            *leads, last = rng.choice(FRAMES).split("{}")
            for lead in leads:
                label, phrase = rng.choice(choices)
                text += lead + phrase
                mentions += [(len(text) - len(phrase), len(text), label)] if label else []
                text += f" {label}" * hints
            text += last + "\n"
        yield text, mentions


def write_brat(folder, notes):
    folder.mkdir()
    for number, (text, mentions) in enumerate(notes):
        lines = [f"T{n}\t{label} {start} {end}\t{text[start:end]}\n" for n, (start, end, label) in enumerate(mentions)]
        (folder / f"{number}.txt").write_text(text)
        (folder / f"{number}.ann").write_text("".join(lines))


def write_bert(folder):
    """Random weights, and a tokenizer that knows only letters, so that every word has several subwords."""
    import torch
    import transformers

    letters = "abcdefghijklmnopqrstuvwxyz."
    subwords = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters, *(f"##{letter}" for letter in letters)]
    config = transformers.BertConfig(
        vocab_size=len(subwords),
        hidden_size=24,
        num_hidden_layers=2,
        num_attention_heads=2,
        intermediate_size=8,
        max_position_embeddings=64,
    )
    torch.manual_seed(0)
    model = transformers.BertModel(config)
    model.embeddings.word_embeddings.weight.data *= 20
    model.save_pretrained(folder)
    transformers.BertTokenizer(vocab={subword: n for n, subword in enumerate(subwords)}).save_pretrained(folder)


@pytest.fixture(scope="session")
def site(tmp_path_factory) -> Path:
    """A folder with gold in train/ and test/, unlabelled notes.txt, site.vectors, and site.conch of the phrases."""
    import numpy as np

    from conch_tools.index.build import BuildSettings, build_index
    from conch_tools.index.vectors.words import WordVectors
    from conch_tools.text.words import words_and_marks

    folder = tmp_path_factory.mktemp("site")
    write_brat(folder / "train", invented_notes(20, seed=1))
    write_brat(folder / "test", invented_notes(8, seed=2))
    ((text, _),) = invented_notes(1, seed=3, sentences=600, hints=True)
    (folder / "notes.txt").write_text(text)
    words = sorted(set(words_and_marks(text)))
    WordVectors.of(words, np.random.default_rng(0).normal(size=(len(words), 16))).save(folder / "site.vectors")
    rows = [
        f"{phrase.replace(' ', '_')}\t{phrase}\t{kind}\n" for label, kind in TYPES.items() for phrase in PHRASES[label]
    ]
    (folder / "terms.tsv").write_text("id\tname\ttype\n" + "".join(rows))
    build_index([str(folder / "terms.tsv")], folder / "site.conch", BuildSettings(vectors=folder / "site.vectors"))
    return folder


@pytest.fixture(scope="session")
def one_thread():
    import torch

    torch.set_num_threads(1)


@pytest.fixture(scope="session")
def tiny_bert(site, one_thread) -> Path:
    write_bert(site / "bert")
    return site / "bert"


@pytest.fixture(scope="session")
def train_tiny_lm(site, one_thread):
    from conch_tools.text.sentences import tokenize
    from conch_tools.training.tagger.pretraining import train_language_model
    from conch_tools.training.tagger.settings import LM_PRESETS, LmKind

    sentences = list(tokenize([{"id": "n", "text": (site / "notes.txt").read_text()}]))
    sizes = {
        "flair": {"characters": 8, "hidden": 32},
        "elmo": {"characters": 8, "letters": 12, "filters": [8, 8, 16], "hidden": 32, "projection": 32},
    }

    def train(kind, preset="small", checkpoint=None, **changes):
        tiny = {"sizes": sizes[kind], "cells": 400 if kind == "flair" else 100, "round": 50, "steps": 250}
        settings = LM_PRESETS[kind, preset]._replace(
            **tiny | ({"rate": 0.02, "dropout": 0} if preset == "small" else {}) | changes
        )
        return train_language_model(sentences, LmKind(kind), settings, 0, checkpoint)

    return train


@pytest.fixture(scope="session")
def tiny_lms(site, train_tiny_lm):
    """Each kind's file and perplexity."""
    trained = {}
    for kind in ("flair", "elmo"):
        model, perplexity = train_tiny_lm(kind)
        model.save(site / f"site.{kind}")
        trained[kind] = site / f"site.{kind}", perplexity
    return trained


@pytest.fixture(scope="session")
def dataset(site, one_thread):
    from conch_tools.formats.gold import read_gold
    from conch_tools.index.file import Index
    from conch_tools.training.tagger.dataset import Dataset

    return Dataset(read_gold(site / "train"), Index(site / "site.conch"), test=read_gold(site / "test"))
