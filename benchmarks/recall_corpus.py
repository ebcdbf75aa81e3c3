"""A store of any size for the speed benchmark: the 40 evaluation lessons, and filler.

The filler pairs sentences from the standard library's docstrings with its error messages, so its
vectors and word counts are those of real technical text.
"""

import ast
import json
import random
import re
import sysconfig
from pathlib import Path

EVALUATION = Path(__file__).parent / "recall"


def rows(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").split("\n") if line]


def corpus(size):
    library = Path(sysconfig.get_path("stdlib"))
    sentences, errors = {}, set()
    for path in sorted(library.rglob("*.py")):
        place = path.relative_to(library)
        if {"site-packages", "test", "tests", "idle_test"} & set(place.parts):
            continue
        source = path.read_text(encoding="utf-8")
        errors.update(re.findall(r"raise (\w+Error)\(f?\"([^\"\n]{15,120})\"", source))
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.FunctionDef | ast.ClassDef):
                text = " ".join((ast.get_docstring(node) or "").split())
                for sentence in re.findall(r"(?<!\w)[A-Z][^.<>#*]{35,200}\.", text):
                    sentences.setdefault(sentence, (node.name, place))
    chance, errors = random.Random(0), sorted(errors)
    filler = [
        {
            "title": f"{name} in {place.stem}: {' '.join(sentence.split()[:4])}",
            "context": f"Changing {name.replace('_', ' ').strip()}",
            "failure": ": ".join(chance.choice(errors)),
            "lesson": sentence,
        }
        for sentence, (name, place) in sentences.items()
    ]
    chance.shuffle(filler)
    lessons = [*rows(EVALUATION / "lessons.jsonl"), *filler]
    assert len(lessons) >= size, f"only {len(lessons)} lessons can be made"
    return lessons[:size]
