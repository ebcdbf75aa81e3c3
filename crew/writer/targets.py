"""The pages that the writer keeps a block in, and the lessons that each one takes."""

from contextlib import suppress
from dataclasses import dataclass
from itertools import product
from pathlib import Path

from crew.settings import SETTINGS_FILE, Settings
from crew.writer import blocks
from crew.writer.listing import Entry
from crew.writer.markers import PAGE_SUFFIXES
from crew.writer.rules_files import first_lines, rules_files
from memory_store.errors import ReflexionError
from memory_store.files import read_text
from memory_store.lesson import ALREADY_IN, Lesson
from memory_store.project import inside
from memory_store.root import MEMORY_DIR
from memory_store.storage import instruction_files

CONTRIBUTING = "CONTRIBUTING.md"
CONTRIBUTING_FOLDERS = ("", ".github", "docs")  # where GitHub looks for it


@dataclass(frozen=True)
class Target:
    name: str
    budget: int
    binding: bool  # an instruction file of the agents, for graduated lessons only

    @property
    def budget_setting(self) -> str:
        return "rules_budget" if self.binding else "docs_budget"

    @property
    def heading(self) -> str:
        return "Rules that agents must follow" if self.binding else "Lessons learned"

    def keeps(self, lesson: Lesson) -> bool:
        """Whether the lesson's record earns it a place on this page."""
        if lesson.keeps_missing and not decided_at(lesson):
            return False
        if self.binding and ALREADY_IN in lesson.fields:
            return False
        if lesson.status == "graduated":
            return True
        if self.binding or lesson.status != "proven" or lesson.rests_on_an_agent:
            return False
        return lesson.count("proved") > 0 or ("fails" in lesson.fields and lesson.is_approved)


def decided_at(lesson: Lesson) -> str:
    """Return when a person last made the lesson binding, or "" if no such decision holds."""
    if lesson.binding_decision in ("", "demoted"):
        return ""
    times = [event.at for event in lesson.events if event.name in ("costly", "graduated")]
    return max(times)


def targets(project: Path, settings: Settings) -> list[Target]:
    """Return each page once, the agents' instruction files last."""
    names = [settings.rules_file] if settings.rules_file else rules_files(project)
    wanted = [Target(name, settings.rules_budget, binding=True) for name in names]
    for name in settings.docs:
        wanted.append(Target(_existing(project, name), settings.docs_budget, binding=False))
    by_path: dict[Path, Target] = {}
    for target in wanted:
        by_path.setdefault(page_path(project, target.name), target)
    return list(reversed(by_path.values()))


def left_behind(project: Path, current: list[Target]) -> list[str]:
    """Return the usual pages that still hold a block, though they are targets no longer."""
    taken = {page_path(project, target.name) for target in current}
    names = []
    for name in (_existing(project, CONTRIBUTING), *instruction_files.ALL):
        with suppress(ReflexionError):  # a page that is no target stops nothing
            path = page_path(project, name)
            if path not in taken and path.is_file() and page_of(project, name).parts.opening:
                taken.add(path)
                names.append(name)
    return names


def page_of(project: Path, name: str) -> blocks.Page:
    """Read the page. One that does not exist is read as it would be created."""
    path = page_path(project, name)
    text = read_text(path) if path.exists() else first_lines(project, name)
    return blocks.read_page(text, name)


def rules_of(project: Path, target: Target) -> dict[str, Entry]:
    """Return the entries in the target's block, by lesson id."""
    return dict(page_of(project, target.name).listing.entries)


def has_conflict(project: Path, target: Target) -> bool:
    """Whether a merge has left its markers in the target's block."""
    return page_of(project, target.name).conflicted


def _existing(project: Path, name: str) -> str:
    """Return where the project already keeps its contributing guide. Other names stay as given."""
    if name != CONTRIBUTING:
        return name
    for ending, folder in product((".md", ".rst"), CONTRIBUTING_FOLDERS):
        for path in (project / folder).glob("*"):
            if path.name.lower() == f"contributing{ending}":
                return path.relative_to(project).as_posix()
    return name


def page_path(project: Path, name: str) -> Path:
    """Return the path of a Markdown page. Git's own files and the lesson files are refused."""
    inside(project, name)  # which refuses a link that leads out
    path = inside(project, instruction_files.real_path(str(project), name))
    in_git = ".git" in path.relative_to(project.resolve()).parts
    in_memory = path.is_relative_to((project / MEMORY_DIR).resolve())
    if in_git or in_memory or path.suffix.lower() not in PAGE_SUFFIXES:
        raise ReflexionError(f"{SETTINGS_FILE}: {name} is not a Markdown page of the project.")
    return path
