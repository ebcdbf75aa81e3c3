"""What version 0.1 stored, and a scripted model's answers for working on it."""

from support import DATA, commit, reflexion_json, trust, write
from support.calc import attempts, source
from support.scripted import DEFAULT_FIELDS, call

STORED = DATA / "stored-0.1"
REASON = "I wanted operator.add, because it is the house style."
QUESTION = "What does add in calc.py return?"


def unpack(name, folder, stored=STORED):
    """Copy a stored folder out under the real file names. Its README explains the stored ones."""
    for path in (stored / name).rglob("*"):
        if path.is_file():
            real_name = path.relative_to(stored / name).as_posix().replace("dot-", ".")
            write(folder, {real_name.removesuffix(".txt"): path.read_bytes()})


def unpack_project(folder):
    unpack("project", folder)
    commit(folder)
    trust(folder)
    return folder


def lesson_id(project, start):
    """Return the id of the stored pattern whose rule starts like this."""
    patterns = reflexion_json(project, "list", "--kind", "pattern")
    (id,) = [lesson["id"] for lesson in patterns if lesson["rule"].startswith(start)]
    return id


def forget(project, start):
    """Cut a pattern out of its file. A retired one would not be learned again."""
    path = project / ".opencode/memory/patterns.md"
    mark = f"[{lesson_id(project, start)}]"
    entries = path.read_text(encoding="utf-8").split("\n## ")
    kept = [entry for entry in entries if mark not in entry.partition("\n")[0]]
    path.write_text("\n## ".join(kept), encoding="utf-8")


def script_upkeep(model):
    """Give the model its answers for `reject`, `retro` and `research`."""
    critique = {"missing": "", "superfluous": "", "queries": ["add calc"]}
    model.fields |= {
        "Rejection": {"trace": "It used a sign.", "heuristic": "Use the operator module."},
        "Causes": {"groups": []},
        "Draft": {**critique, "answer": "A guess.", "missing": "the code"},
        "Revision": {**critique, "answer": "It returns the sum [1].", "citations": [1]},
    }


def script_wrong_edit(project, model):
    """Break `add`, and script an agent with tools that does not mend it."""
    write(project, {"calc.py": source("a - b")})
    model.turns = [
        call("read_file", path="calc.py"),
        call("edit_file", path="calc.py", old="a - b", new="a / b"),
        call("run_check"),
        "Done.",
    ]


def script_hard_won_fix(project, model):
    """Break `add`, and script a run that meets a guard, a halt, a look-up and a dead end."""
    write(project, {"calc.py": source("a - b")})
    model.turns = attempts('eval("a + b")', "a * b", "a.plus(b)", "(a).plus(b) + 0", "a.__add__(b)")
    model.fields["PlanWithLessons"] = {"lessons": [1], "steps": ["Change the operator."]}
    model.fields["Plan"] = {"steps": ["Change the operator."]}
    reflection = DEFAULT_FIELDS["Reflection"]
    wrong_guess = {"category": "hallucination", "heuristic": "Call plus on the first number."}
    model.fields["Reflection"] = [
        "This is not JSON.",
        lambda request: reflection(request) | wrong_guess,
        reflection,
    ]
