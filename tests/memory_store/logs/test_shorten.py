"""A huge output becomes a small one that still tells why the build failed."""

import random

import pytest

from benchmarks import log_speed
from memory_store.logs import families, shorten
from memory_store.logs.failure import error_lines
from memory_store.logs.shorten import shortened

NOISE = "Qx7Lm2Vb9Rt4Kp8Zs1Nw6Hd3Fj5Gc0Ya4Ue7"
QUIET = "".join(f"compiled module {n} of the project\n" for n in range(28_000))


def test_an_output_of_ordinary_size_stays_whole():
    assert shortened(f"\x1b[31m{QUIET}".encode()) == QUIET


@pytest.mark.slow
@pytest.mark.parametrize("kind", log_speed.KINDS)
def test_the_ends_and_one_decisive_line_in_the_middle_survive(kind):
    log = log_speed.make_log(kind, 5_000_000)
    short = shortened(log)
    assert len(short) < 1 << 20 and "left out ...]" in short
    assert short.startswith(log[:50].decode()) and short.endswith(log[-20:].decode())
    assert log_speed.DECISIVE in short


def test_failed_tests_keep_their_names_and_their_context():
    failed = [f"FAILED tests/test_a.py::test_case[{n}] - assert 1 == 2\n" for n in range(200)]
    traceback = 'Traceback (most recent call last):\n  File "a.py", line 1\nKeyError: 3\n'
    spread = QUIET[:7000].rpartition("\n")[0] + "\n"
    middle = spread.join([traceback, *failed, "=== 200 failed, 3 passed in 9s ===\n"])
    short = shortened((QUIET + middle + QUIET).encode())
    assert all(part in short for part in [traceback, *failed, "200 failed, 3 passed"])
    assert error_lines(short)[0] == "KeyError: 3"


@pytest.mark.parametrize(
    "line", ["ERROR the request failed", "error: linking failed", "✖ adds up", "Segmentation fault"]
)
def test_a_new_complaint_survives_among_warnings_that_all_differ(monkeypatch, line):
    monkeypatch.setattr(families, "BYTES_FOR_A_COMPLAINT", 50_000)
    noise = log_speed.make_log("warnings", 800_000)
    assert line in shortened(noise + f"{line}\n".encode() + b"\xff" + noise)


def test_a_line_of_an_unknown_tool_survives_among_repeated_ones():
    assert "the flux is off" in shortened(f"{QUIET}the flux is off\n{QUIET}".encode())


@pytest.mark.parametrize("separator", ["\n", " "])
@pytest.mark.slow
def test_no_cut_leaks_a_part_of_a_secret(monkeypatch, separator):
    sizes = {"WHOLE_BYTES": 0, "END_BYTES": 500, "LONGEST_LINE": 80, "BYTES_BEFORE": 90}
    for name, size in {**sizes, "BYTES_AFTER": 90}.items():
        monkeypatch.setattr(shorten, name, size)
    monkeypatch.setattr(families, "MAX_UNUSUAL_PLACES", 3)
    key = "\n".join(["-----BEGIN PRIVATE KEY-----", *[NOISE] * 30, "-----END PRIVATE KEY-----"])
    secrets = [key, f"password='{NOISE} {NOISE}'", f"name: DB_PW\n  value: {NOISE}", f"ghp_{NOISE}"]
    chance = random.Random(1)
    for _ in range(15):
        parts = chance.choices([*secrets, "error: no", "fine " * 60], k=60)
        short = shortened(separator.join(parts).encode())
        assert "left out" in short
        assert not any(NOISE[at : at + 5] in short for at in range(len(NOISE) - 4))
