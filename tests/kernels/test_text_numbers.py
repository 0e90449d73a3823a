"""The parser of text tables, against Python's float."""

import random

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from pdfast import _core

NUMBER, ANY_TEXT, EMPTY = (True, None), (False, None), (False, "")


def parse(text, columns, separator=",", decimal_comma=False, order="C"):
    """The rows, and the text that was left."""
    content = text.encode()
    out = np.empty((text.count("\n") + 1, columns.count(NUMBER)), order=order)
    rows, _, stop = _core.TextFormat(separator, decimal_comma, columns).parse(content, 0, out)
    return out[:rows], content[stop:].decode()


@pytest.mark.parametrize("form", ["%r", "%.17g", "%+.6E", "%.3f", "%.40e"])
def test_numbers_are_rounded_as_python_rounds_them(form):
    values = np.frombuffer(np.random.default_rng(0).bytes(8 * 3000))
    cells = [form % value for value in values[np.abs(values) > 1e-300].tolist()]
    cells += ["9007199254740993", "-0", ".5", "5.", "+Infinity", "-inf", "0.1" + "0" * 900 + "1"]
    rows, left = parse("\n".join(cells), [NUMBER])
    assert left == ""
    assert rows.tobytes() == np.array([float(cell) for cell in cells]).tobytes()


@pytest.mark.parametrize("decimal_comma", [False, True])
def test_a_cell_is_a_number_only_if_python_says_so(decimal_comma):
    generator = random.Random(1)
    pieces = [*"0123456789+-.eEx ()", "nan", "inf", "inity"]
    for _ in range(20_000):
        cell = "".join(generator.choices(pieces, k=generator.randint(1, 5)))
        written = cell.replace(".", ",") if decimal_comma else cell
        rows, left = parse(f"1;{written}", [NUMBER] * 2, ";", decimal_comma)
        try:
            expected = float(cell)
        except ValueError:
            assert left == f"1;{written}"
            continue
        if left:  # What a double cannot hold is left to the caller.
            assert not 1e-307 < abs(expected) < np.inf
        else:
            assert_array_equal(rows, [[1, expected]])


@pytest.mark.parametrize("separator", ",;\t| ")
@pytest.mark.parametrize("decimal_comma", [False, True])
@pytest.mark.parametrize("order", "CF")
def test_padding_quotes_and_empty_rows(separator, decimal_comma, order):
    generator = random.Random(2)
    table = np.random.default_rng(2).normal(size=(200, 3))

    def cell(value):
        text = repr(value).replace(".", "," if decimal_comma else ".")
        quote = '"' if separator in text or generator.random() < 0.2 else ""
        return f"{' ' * generator.randrange(2)}{quote}{text}{quote}{' ' * generator.randrange(2)}"

    ends = ["\n", f"{separator}\n", f"\n{separator * 2}\n\n"]
    text = "".join(
        separator.join(map(cell, row)) + generator.choice(ends) for row in table.tolist()
    )
    rows, left = parse(text, [NUMBER] * 3, separator, decimal_comma, order)
    assert left == ""
    assert_array_equal(rows, table)


@pytest.mark.parametrize(
    "line", ["1,,a", "1,x,a,2", "1,,7,2", "1,,a,2,3", "1,,a,2 3", '1,,"a,2', '1,,a,"2"3', "end"]
)
def test_it_stops_before_a_line_that_does_not_fit(line):
    text = f'1,,"a, ""b""",2,note\n{line}\n3,,,4'
    rows, left = parse(text, [NUMBER, EMPTY, ANY_TEXT, NUMBER])
    assert (rows.tolist(), left) == ([[1, 2]], f"{line}\n3,,,4")


def test_a_point_among_decimal_commas_is_no_number():
    assert parse("1.250", [NUMBER], ";", True)[1] == "1.250"


def test_it_stops_when_the_table_is_full():
    out = np.zeros((3, 1))
    assert _core.TextFormat(",", False, [NUMBER]).parse(b"0\n1\n\n2\n3\n", 2, out[:2]) == (2, 3, 7)
    assert out.ravel().tolist() == [1, 2, 0]


def test_any_bytes_end_at_the_start_of_a_line():
    generator = random.Random(3)
    for _ in range(5000):
        text = bytes(generator.choices(b'12.,"e+ \t\n\0\xff', k=generator.randrange(12)))
        form = _core.TextFormat(generator.choice(", \t"), generator.random() < 0.5, [NUMBER])
        stop = form.parse(text, 0, np.empty((12, 1)))[2]
        assert stop in (0, len(text)) or text[stop - 1] == ord("\n")


def test_a_table_that_does_not_fit_is_refused():
    form = _core.TextFormat(",", False, [NUMBER] * 2)
    with pytest.raises(ValueError, match="one column for each"):
        form.parse(b"1,2", 0, np.empty((1, 1)))
    with pytest.raises(ValueError, match="not in the text"):
        form.parse(b"1,2", 4, np.empty((1, 2)))
    with pytest.raises(TypeError):
        form.parse(b"1,2", 0, np.empty((1, 2), np.float32))
