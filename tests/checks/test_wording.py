"""Which columns of strings are read as text, and which are identifiers."""

import uuid

import numpy as np
import pandas as pd
import pytest

import riskpath as rp
from tests.samples import reviews

ROWS = 200
NAMES = [
    "Ann",
    "Bo",
    "Cy",
    "Di",
    "Ed",
    "Flo",
    "Gus",
    "Hal",
    "Ivy",
    "Jo",
    "Kit",
    "Lee",
    "Max",
    "Ned",
    "Oz",
    "Pam",
]


def columns():
    rng = np.random.default_rng(0)

    def each(write):
        return [write(int(number)) for number in rng.choice(10**9, ROWS, replace=False)]

    def letters(alphabet, count):
        return "".join(rng.choice(list(alphabet), count))

    def name(words, between=" "):
        return between.join(rng.choice(NAMES, words))

    identifiers = {
        "code": each(lambda n: f"C-{n:x}"),
        "token": each(lambda _: str(uuid.UUID(bytes=rng.bytes(16)))),
        "sum": each(lambda _: rng.bytes(32).hex()),
        "mail": each(lambda n: f"{name(2, '.')}{n}@mail.some-long-company-name.example.org"),
        "link": each(lambda n: f"https://shop.example.org/items/{name(2, '-')}/view?id={n}"),
        "order": each(lambda n: f"Order no. {n}"),
        "phone": each(lambda n: f"+44 {n % 90} {n % 999} {n % 9973}"),
        "iban": each(lambda n: f"GB{n % 97} {name(1)} {n % 9973} {n % 9967} {n % 89}"),
        "device": each(lambda _: rng.bytes(6).hex(" ")),
        "licence": each(lambda _: " ".join(letters("GHJKLMNPQRSTVWXZ", 5) for _ in range(4))),
        "specimen": each(lambda n: f"{['case', 'control'][n % 2]} sample {n}"),
        "plate": each(lambda n: f"{letters('KL', 2)} {n % 9973} {letters('XY', 2)}"),
        "who": each(lambda n: f"{name(1)} {name(3, '')}"),
        "customer_name": each(lambda _: name(3)),
        "姓名": each(lambda _: letters("王李张刘陈杨黄赵吴周伟芳娜敏静丽强磊军洋", 3)),
    }
    texts = {
        "log": each(lambda n: f"{name(1)} waited {n} ms for the disk"),
        "review": reviews("binary", ROWS)[0].review,
        "tags": each(lambda _: name(4, "|")),
        "events": each(lambda _: " ".join(f"w{n}" for n in rng.integers(300, size=6))),
        "ticket": each(lambda n: f"Ticket {n} from {name(1)}, see https://example.org/{n}"),
        "chinese": each(lambda _: letters("这个包裹来得很快我们非常满意不好", 11)),
        "thai": each(lambda _: letters("กขคงจฉชซญดตถทนบ", 20)),
    }
    return identifiers, texts


@pytest.mark.filterwarnings("ignore")
def test_texts_are_read_and_identifiers_left_out():
    identifiers, texts = columns()
    y = reviews("binary", ROWS)[1]
    chosen = rp.select(
        pd.DataFrame(identifiers | texts), y, families=[rp.families.Text(levels=[0.01])]
    )
    assert chosen.model.columns == tuple(texts)
    assert list(chosen.model._trained.encoder.texts) == list(texts)
    left_out = [note.column for note in chosen.notes if "It is left out" in note.message]
    assert left_out == list(identifiers)
    named = [note.column for note in chosen.notes if note.code == "free-text"]
    assert named == list(texts)
