"""Check the structure of a v5 .mat file, since SciPy's reader crashes the process on a bad one."""

import math
import mmap
import struct
import zlib
from collections.abc import Iterator

_HEADER = 128  # bytes
_MATRIX, _COMPRESSED = 14, 15  # element types
_DATA_TYPES = {1, 2, 3, 4, 5, 6, 7, 9, 12, 13, 16, 17, 18}
_CHAR, _SPARSE, _LAST_NUMERIC, _OPAQUE = 4, 5, 15, 17  # array classes; containers come before
_COMPLEX = 0x800


def checked_has_complex(content: mmap.mmap) -> bool:
    """Raise a ValueError if the file is damaged, and say whether any array in it is complex."""
    has_complex = False
    order = "<" if content[_HEADER - 2 : _HEADER] == b"IM" else ">"
    for kind, body in _elements(memoryview(content)[_HEADER:], order, padded=False):
        if kind == _COMPRESSED:
            kind, body = next(_elements(memoryview(zlib.decompress(body)), order))
        _require(kind == _MATRIX)
        has_complex |= _check_array(body, order)
    return has_complex


def _elements(
    content: memoryview, order: str, *, padded: bool = True
) -> Iterator[tuple[int, memoryview]]:
    position = 0
    while position < len(content):
        kind, size = struct.unpack_from(order + "II", content, position)
        if kind >> 16:  # up to four bytes, packed into the tag
            yield kind & 0xFFFF, content[position + 4 : position + 8][: kind >> 16]
            position += 8
            continue
        position += 8
        if position + size > len(content):
            raise ValueError("truncated: a variable is shorter than it declares")
        yield kind, content[position : position + size]
        position += size + (-size % 8 if padded else 0)


def _check_array(content: memoryview, order: str) -> bool:
    if not content:
        return False
    parts = list(_elements(content, order))
    arrays = [body for kind, body in parts if kind == _MATRIX]
    _require(all(kind in _DATA_TYPES for kind, _ in parts[: len(parts) - len(arrays)]))
    flags = struct.unpack(order + "II", parts[0][1])[0]
    array_class = flags & 0xFF
    if array_class != _OPAQUE:
        shape = struct.unpack(f"{order}{len(parts[1][1]) // 4}i", parts[1][1])
        _require(len(shape) >= 2 and min(shape) >= 0)
        _require(array_class == _SPARSE or math.prod(shape) <= len(content))
    if _CHAR <= array_class <= _LAST_NUMERIC:
        expected = (6 if array_class == _SPARSE else 4) + bool(flags & _COMPLEX)
        _require(not arrays and len(parts) == expected)
    return sum(_check_array(array, order) for array in arrays) > 0 or bool(flags & _COMPLEX)


def _require(condition: bool) -> None:
    if not condition:
        raise ValueError("damaged: a variable does not follow the MAT-file format")
