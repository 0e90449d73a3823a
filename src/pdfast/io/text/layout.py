"""How a text table is read when it is in no maker's own layout."""

import numpy as np
from numpy.typing import NDArray

from pdfast.io.labels import key
from pdfast.io.tables import Table
from pdfast.io.text.head import Head, Row
from pdfast.io.text.header import read_header


class Layout:
    """A maker's layout is a subclass, which says how to recognise it and how it differs."""

    def __init__(self, head: Head) -> None:
        self.head = head
        # The header's rows by their first cell. Of two with one name, the later counts.
        self.named = {key(row[0]): row for row in head.above}

    def is_recognised(self) -> bool:
        return True

    def skips(self, row: Row, rows_before: int) -> bool:
        """Whether a row among the numbers, which does not fit them, may be passed over."""
        return False

    def table(self, values: NDArray[np.float64]) -> Table:
        return Table(values, *read_header(self.head))

    def cells_of(self, name: str) -> Row:
        """A named row's cell over each column of numbers, or "" where it has none."""
        row = self.named.get(name, [])
        return [row[i] if 0 < i < len(row) else "" for i in self.head.columns]
