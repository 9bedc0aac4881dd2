"""Seeded mutations of a well-formed input."""

import os
import random
import re

NUMBERS = [
    b"0",
    b"-1",
    b"1",
    b"3",
    b"64",
    b"1025",
    b"0.5",
    b"1e308",
    b"nan",
    b"0x",
    b"2147483648",
    b"4294967297",
    b"9223372036854775807",
    b"-9223372036854775808",
    b"99999999999999999999",
]
ODD_BYTES = [b"\0", b"\xff", b"\r\n", b"\\", b'"', b"'", b"{}", b"[]", b"()", b"%", "é".encode()]
TOKEN = re.compile(rb"[0-9]+|[A-Za-z_][A-Za-z_0-9]*|\s+|.", re.DOTALL)


def seeds(usual):
    """LANEWISE_FUZZ_SEEDS or else `usual`, written as "1-60"."""
    first, last = os.environ.get("LANEWISE_FUZZ_SEEDS", usual).split("-")
    return range(int(first), int(last) + 1)


def change_token(choose, data, words):
    """Most of these keep the syntax, and so reach the checks behind the parser."""
    tokens = TOKEN.findall(data)
    if not tokens:
        return data
    kind = choose.choice([bytes.isdigit, lambda token: token[:1].isalpha()])
    places = [at for at, token in enumerate(tokens) if kind(token)] or [0]
    at = choose.choice(places)
    if tokens[at].isdigit():
        tokens[at] = choose.choice(NUMBERS)
    else:
        tokens[at] = choose.choice(choose.choice([words, [tokens[at] for at in places]]))
    return b"".join(tokens)


def change_part(choose, data, _words):
    """Drops or repeats a line or a list's item, or puts another in its place."""
    separator = choose.choice([b"\n", b","])
    parts = data.split(separator)
    at = choose.randrange(len(parts))
    parts[at : at + 1] = choose.choice([[], [parts[at]] * 2, [choose.choice(parts)]])
    return separator.join(parts)


def change_bytes(choose, data, _words):
    at = choose.randrange(len(data) + 1)
    before, after = data[:at], data[at:]
    return choose.choice(
        [
            before,
            before + choose.randbytes(1) + after[1:],
            before + choose.choice([b"\0", b"\xff"]) * 8 + after[8:],
            before + choose.choice(ODD_BYTES) + after,
            before + after[choose.randint(1, 16) :],
            before + after[: choose.randint(1, 2)] * 20_000 + after,
        ]
    )


def mutate(seed, examples, words=(b"true",), changes=None):
    """One of the examples, with a few changes. `words` are names that the format knows."""
    choose = random.Random(seed)
    data = choose.choice(examples)
    for _ in range(choose.choice([1, 1, 1, 2, 4])):
        change = choose.choice(changes or [change_token] * 3 + [change_part, change_bytes])
        data = change(choose, data, words)
    return data
