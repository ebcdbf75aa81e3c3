"""The folders show the design: few modules at the top, and imports that run one way."""

import ast
from graphlib import TopologicalSorter

import pytest
from support import ROOT

PACKAGES = ["memory_store", "crew", "reflexion"]
CREW_FOLDERS = [
    "workspace",
    "models",
    "learning",
    "writer",
    "research",
    "gate",
    "execution",
    "upkeep",
    "history",
    "run",
    "batch",
    "status",
]
MODULES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): ast.parse(
        path.read_text(encoding="utf-8")
    )
    for package in PACKAGES
    for path in (ROOT / package).rglob("*.py")
}


def imports(module):
    """Every module of ours that it imports, also inside a function."""
    for node in ast.walk(MODULES[module]):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names if alias.name in MODULES)
        elif isinstance(node, ast.ImportFrom) and node.module in MODULES:
            for alias in node.names:
                inner = f"{node.module}.{alias.name}"
                yield inner if inner in MODULES else node.module


def folder(module):
    """The folder below the package that holds it, or else the module itself."""
    return ".".join(module.split(".")[:2])


@pytest.mark.parametrize("package", ["memory_store", "crew"])
def test_at_most_twelve_modules_stand_at_the_top(package):
    assert len(list((ROOT / package).glob("*.py"))) <= 12


def test_no_module_stands_loose_among_the_ways_in():
    assert {path.stem for path in (ROOT / "reflexion").glob("*.py")} == {"__init__", "__main__"}


@pytest.mark.parametrize(
    "order", [PACKAGES, [f"crew.{name}" for name in CREW_FOLDERS]], ids=["packages", "crew"]
)
def test_nothing_imports_what_stands_above_it(order):
    def rank(module):
        return next((n for n, name in enumerate(order) if f"{module}.".startswith(f"{name}.")), -1)

    upward = [(a, b) for a in MODULES for b in imports(a) if 0 <= rank(a) < rank(b)]
    assert upward == []


@pytest.mark.parametrize("group", [str, folder], ids=["modules", "folders"])
def test_there_is_no_import_cycle(group):
    graph = TopologicalSorter()
    # A package only names what is public, and a migration reads what it is called from.
    for module in {one for one in MODULES if ".migrations." not in one} - set(PACKAGES):
        graph.add(group(module), *{group(name) for name in imports(module)} - {group(module)})
    assert len(list(graph.static_order())) > len(PACKAGES)  # a cycle raises, and is named


def test_the_learning_policy_asks_no_model():
    policy = [module for module in MODULES if module.startswith("crew.learning.")]
    assert "crew.models" not in {folder(name) for module in policy for name in imports(module)}


def test_nothing_is_multiplied_by_a_condition():
    def is_condition(node):
        negated = isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not)
        cast = isinstance(node, ast.Call) and getattr(node.func, "id", "") == "bool"
        return negated or cast or isinstance(node, ast.Compare)

    found = [
        f"{module}:{node.lineno}"
        for module, tree in MODULES.items()
        for node in ast.walk(tree)
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mult)
        if is_condition(node.left) or is_condition(node.right)
    ]
    assert found == []
