"""Telling texts, whose words recur from row to row, from identifiers that look like them."""

import re
import string
from collections import Counter

import numpy as np

from riskpath._checks.suspects import names_a_key
from riskpath._core.table import Column

_SAMPLE, _HEAD = 1000, 300
_FEWEST_TEXTS = 10
# Scripts that are written without spaces: Thai, Lao, Tibetan, Myanmar, Khmer, kana and Chinese.
_UNSPACED = "\u0e00-\u0fff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
_LETTERS_IN_A_WORD = 3
_TOKEN = re.compile(rf"[{_UNSPACED}]|[^\s,;|{_UNSPACED}]+")
_UNSPACED_LETTER = re.compile(f"[{_UNSPACED}]")
_NUMBER = re.compile(r"[\W\d_]*|(?=.*\d)[\da-f-]+")
# A first name and a surname are no text; under a name such as customer_id, nor are four words.
_FEWEST_WORDS, _FEWEST_IN_A_KEY = 2.4, 5
_NEARLY_ALL, _FEWEST_SHARED = 0.95, 0.2
_MOST_WORDS_IN_A_CODE, _FEW_WORDINGS = 3, 0.2


def is_worded(column: Column) -> bool:
    """Whether the distinct values have several words each, some of which they share.

    Words that nearly all of them hold, as in "order no 1234", tell no rows apart.
    """
    codes = np.unique(column.values[~column.missing()])
    sample = [str(column.labels[code]) for code in codes[:: 1 + len(codes) // _SAMPLE].tolist()]
    if len(sample) < _FEWEST_TEXTS:
        return False
    texts = [_tokens(text) for text in sample]
    if _are_numbered(texts):
        return False
    uses = Counter(token for text in texts for token in text)
    sizes = {t: n / _LETTERS_IN_A_WORD if _UNSPACED_LETTER.match(t) else n for t, n in uses.items()}
    least = _FEWEST_IN_A_KEY if names_a_key(column.name) else _FEWEST_WORDS
    if (total := sum(sizes.values())) < least * len(texts):
        return False
    rows = Counter(token for text in texts for token in set(text))
    words = [token for token in sizes if not _NUMBER.fullmatch(token)]
    fixed = sum(sizes[token] for token in sizes if rows[token] >= _NEARLY_ALL * len(texts))
    shared = sum(sizes[word] for word in words if 1 < rows[word] < _NEARLY_ALL * len(texts))
    is_mostly_words = sum(sizes[word] for word in words) > total / 2
    return is_mostly_words and shared > _FEWEST_SHARED * (total - fixed)


def _are_numbered(texts: list[list[str]]) -> bool:
    """Whether they are a few short wordings that only numbers tell apart, as "case sample 17"."""
    wordings = [tuple(token for token in text if not _NUMBER.fullmatch(token)) for text in texts]
    is_short = sum(map(len, wordings)) <= _MOST_WORDS_IN_A_CODE * len(texts)
    is_numbered = sum(map(len, texts)) - sum(map(len, wordings)) >= _NEARLY_ALL * len(texts)
    return is_short and is_numbered and len(set(wordings)) <= _FEW_WORDINGS * len(texts)


def _tokens(text: str) -> list[str]:
    found = (token.strip(string.punctuation) for token in _TOKEN.findall(text[:_HEAD].lower()))
    return list(filter(None, found))
