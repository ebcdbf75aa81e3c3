"""A model edits a redacted view, and the file keeps its secrets."""

import random

import pytest
from support import write

from crew.workspace import edits
from crew.workspace.edits.markers import with_secrets
from crew.workspace.edits.quotes import replace
from crew.workspace.snapshots import scratch_workspace
from memory_store.errors import ReflexionError
from memory_store.redact import MARKER, redact

ONE, TWO = "Qx7Lm2Vb9Rt4Kp8Z", "s1Nw6Hd3Fj5Gc0Ya"
SECTIONS = f"[prod]\npassword = {ONE}\nport = 1\n[dev]\npassword = {TWO}\nport = 2\n"
TWINS = f"- password: {ONE}\n  user: ann\n- password: {TWO}\n  user: bob\n"
BOTH = f'MASK = "{MARKER}"\nAPI_KEY = "{ONE}"\n'
PEM = f"-----BEGIN PRIVATE KEY-----\n{ONE * 4}\n{TWO * 4}\n-----END PRIVATE KEY-----\n"


def masked(text):
    return (
        text.replace(ONE * 4, ONE).replace(TWO * 4, TWO).replace(ONE, MARKER).replace(TWO, MARKER)
    )


def test_an_edit_beside_a_secret_changes_nothing_else_in_the_file(project):
    original = f'\ufeffa = 1\r\nconnect(password="{ONE}", port=1)\r\n'
    write(project, {"a.py": original})
    seen = edits.view(project / "a.py")
    assert ONE not in seen
    with scratch_workspace(project) as workspace:
        changed = replace(seen, f'"{MARKER}", port=1', f'"{MARKER}", port=2')
        edits.save(workspace, "a.py", changed)
        with pytest.raises(ReflexionError, match=r"b\.py was not written.*no secret"):
            edits.save(workspace, "b.py", changed)
    assert (project / "a.py").read_bytes().decode() == original.replace("port=1", "port=2")
    assert not (project / "b.py").exists()


@pytest.mark.parametrize(
    ("original", "wanted"),
    [
        (f'API_KEY = "{ONE}"\n', f'class Settings:\n    token: str = "{ONE}"  # ours\n'),
        (f'API_KEY = "{ONE}"\n', 'API_KEY = os.environ["API_KEY"]\n'),
        (f'f(password="{ONE}", token="{TWO}")\n', f'f(token="{TWO}", password="{ONE}")\n'),
        (f'f(password="{ONE}", token="{TWO}")\n', f'f(\n  password="{ONE}",\n  token="{TWO}",\n)'),
        (f"DB_PW={ONE}\nMAIL_PW={TWO}\n", f"MAIL_PASSWORD={TWO}\nDB_PASSWORD={ONE}\n"),
        (SECTIONS, SECTIONS.replace("password", "db_password")),
        (SECTIONS, SECTIONS.replace("[dev]", "[test]")),
        (SECTIONS, f"[dev]\npassword = {TWO}\nport = 2\n"),
        (SECTIONS, f"[dev]\npassword = {TWO}\nport = 2\n[prod]\npassword = {ONE}\nport = 1\n"),
        (TWINS, TWINS.replace(f"- password: {ONE}\n", "-\n")),
        (BOTH, BOTH.replace("API_KEY", "SHOP_API_KEY")),
        (BOTH, f'API_KEY = "{ONE}"\nHIDDEN = "{MARKER}"  # a mask\n'),
        (BOTH, BOTH.replace(MARKER, "***")),
        (f'MASK = "{MARKER}"\n', f'MASK = "{MARKER}"\nassert MASK == "{MARKER}"\n'),
        (f"a\n{PEM}b\n", "b\na\n" + PEM.replace("\n", "\n  ")),
    ],
)
def test_each_secret_follows_its_marker(original, wanted):
    assert redact(original) == masked(original)
    assert with_secrets(original, masked(wanted)) == wanted


@pytest.mark.parametrize(
    ("original", "changed", "why"),
    [
        (TWINS, f"- password: {MARKER}\n  user: bob\n", "which secret"),
        (
            TWINS,
            masked(TWINS.replace("ann", "x").replace("bob", "ann").replace(" x", " bob")),
            "which",
        ),
        (BOTH, masked(BOTH) + f'OTHER_KEY = "{MARKER}"\n', "no secret"),
        (f'MASK = "{MARKER}"\n', masked(BOTH), "no secret"),
        (
            f'api_key = "{MARKER}"\nport = 1\ntoken = "{ONE}"\n',
            f'port = 1\napi_key = "{MARKER}"\n',
            "would take the place of a secret",
        ),
        (BOTH, masked(BOTH).replace("REDACTED", "HIDDEN"), "overwrite"),
        (BOTH, masked(BOTH).replace("API_KEY", "greeting"), "no longer be recognised"),
    ],
)
def test_a_doubtful_marker_is_refused(original, changed, why):
    with pytest.raises(ReflexionError, match=why):
        with_secrets(original, changed)


def random_line(chance, number):
    secret = f"{ONE}{number:03}"
    return chance.choice(
        [
            f'password = "{secret}"',
            f'password = "{MARKER}"',
            f'api_key = "{secret}"  # number {number}',
            f'connect({number}, password="{secret}", token="{TWO}{number:03}")',
            f'print({number}, "{MARKER}")',
            f"x{number} = 1",
        ]
    )


def edit_at_random(chance, lines):
    at = chance.randrange(len(lines))
    line = lines.pop(at)
    match chance.choice(["indent", "comment", "rename", "move", "delete", "insert"]):
        case "indent":
            lines.insert(at, f"    {line}")
        case "comment":
            lines.insert(at, f"{line}  # checked")
        case "rename":
            lines.insert(at, line.replace("password", "db_password"))
        case "move":
            lines.insert(chance.randrange(len(lines) + 1), line)
        case "insert":
            lines[at:at] = ["pass", line]


def test_a_random_edit_is_applied_with_the_right_secrets_or_refused():
    chance = random.Random(1)
    rounds, refused = 600, 0
    for _ in range(rounds):
        # Each line has a heading of its own: an exchange of two equal lines could not be seen.
        blocks = [f"# part {n}\n{random_line(chance, n)}" for n in range(chance.randint(3, 8))]
        original = "\n".join(blocks)
        for _ in range(chance.randint(1, 2)):
            edit_at_random(chance, blocks)
        wanted = "\n".join(blocks)
        try:
            assert with_secrets(original, redact(wanted)) == wanted
        except ReflexionError:
            refused += 1
    assert refused < rounds / 20
