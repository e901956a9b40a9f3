"""Texts as rows of numbers, so that they travel with the other features and need no second channel.

A text becomes a checksum and then its first bytes of UTF-8, six to a number. Row hashes keep only
24 bits of each number, so it is the checksum that lets them tell any two texts apart.
"""

import unicodedata
import zlib

import numpy as np

from riskpath._core.arrays import Floats, Ints
from riskpath._core.table import Column

_BYTES_EACH = 6
_FEWEST_BYTES, _MOST_BYTES, _MOST_BYTES_IN_ALL = 96, 3072, 200_000_000
_USUAL, _ROOM = 0.95, 1.5
_LOOK_ALIKES = {"\0": " ", "’": "'", "‘": "'", "“": '"', "”": '"', "–": "-", "—": "-"}

MOST_WIDTH = 1 + _MOST_BYTES // _BYTES_EACH


def packed_width(column: Column, rows: Ints) -> int:
    """Half as much room again as all but the longest of these rows need."""
    sizes = np.array([len(str(label).encode()) for label in column.labels])
    codes = column.values[rows][~column.missing()[rows]]
    room = _ROOM * np.quantile(sizes[codes], _USUAL) if len(codes) else 0
    room = min(room, _MOST_BYTES, _MOST_BYTES_IN_ALL / len(rows))
    return 1 + int(max(room, _FEWEST_BYTES)) // _BYTES_EACH


def pack(column: Column, width: int) -> Floats:
    """(rows, width). A missing text is packed as an empty one."""
    room = (width - 1) * _BYTES_EACH
    texts = [*(_plain(str(label)).encode() for label in column.labels), b""]
    numbers = np.zeros((len(texts), width, 8), np.uint8)
    heads = np.array(texts, f"S{room}").view(np.uint8)
    numbers[:, 1:, :_BYTES_EACH] = heads.reshape(len(texts), -1, _BYTES_EACH)
    packed = numbers.view("<u8")[..., 0]
    packed[:, 0] = [zlib.crc32(text) >> 8 for text in texts]
    return packed.astype(np.float64)[column.values]


def unpack(packed: Floats) -> list[str]:
    rows, width = packed.shape
    with np.errstate(invalid="ignore"):
        numbers = np.ascontiguousarray(packed[:, 1:], "<u8")
    heads = numbers.view(np.uint8).reshape(rows, width - 1, 8)[..., :_BYTES_EACH]
    room = (width - 1) * _BYTES_EACH
    texts = np.ascontiguousarray(heads).reshape(rows, room).view(f"S{room}")[:, 0]
    return [text.decode(errors="ignore") for text in texts.tolist()]  # a cut may split a letter


def _plain(text: str) -> str:
    text = unicodedata.normalize("NFKC", text).casefold()
    for odd, usual in _LOOK_ALIKES.items():
        text = text.replace(odd, usual)
    return text
