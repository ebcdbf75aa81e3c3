"""The source that needs no key: the project's docs, code and lessons, and its packages."""

from collections.abc import Collection, Iterator
from functools import cached_property
from pathlib import Path
from threading import Lock

from crew.models.prompt_text import stated
from crew.research import packages
from crew.research.passages import PassageIndex
from crew.research.results import SearchResult, SourceFailed, interleaved
from crew.workspace import navigate
from crew.workspace.installed import python_folders
from crew.workspace.snapshots import scratch_workspace
from memory_store.errors import ReflexionError
from memory_store.lesson import recallable
from memory_store.storage.store import Store

MAX_PROJECT_CHARS = 30_000_000
MAX_PACKAGES = 6
PROJECT_RESULTS = 4
PACKAGE_RESULTS = 3
MAX_NAMES_TO_OUTLINE = 3
_GENERATED = (".lock", "lock.json", "lock.yaml", ".svg", ".map", ".min.js", ".min.css")
_SECRET = (".env", ".git-credentials")


class ProjectSource:
    """Searches the project, leaving out the files in `without`, and the packages it has."""

    name = "project"

    def __init__(
        self, project: Path, topic: str, *, lessons: bool = True, without: Collection[str] = ()
    ) -> None:
        self.topic = topic
        self._project = project
        self._with_lessons = lessons
        self._without = without
        self._project_index = PassageIndex()  # filled by the first search
        self._package_index = PassageIndex()
        self._indexed_names: set[str] = set()
        self._indexed_roots: set[Path] = set()
        self._package_count = 0
        self._lock = Lock()

    def search(self, query: str) -> list[SearchResult]:
        try:
            with self._lock:
                self._index_packages(f"{self.topic}\n{query}")
                if not self._project_index.entries:
                    self._index_project()
                # Two rankings, so that a large library cannot crowd the project out.
                in_project = self._project_index.search(query, PROJECT_RESULTS)
                in_packages = self._package_index.search(query, PACKAGE_RESULTS)
        except (ReflexionError, OSError, ImportError) as error:
            raise SourceFailed(str(error), wait=None) from None
        return interleaved([in_project, in_packages])

    def outline(self, names: str) -> SearchResult | None:
        """List what the first module among `names` holds, nearest to the other names first."""
        for name in packages.named(names)[:MAX_NAMES_TO_OUTLINE]:
            other_names = names.replace(name, "")
            if found := packages.outline(name, self._project, self._import_folders, other_names):
                return found
        return None

    def close(self) -> None:
        self._package_index.close()
        self._project_index.close()

    def _index_project(self) -> None:
        self._project_index.add_files(self._files())
        store = Store(self._project)
        lessons = recallable(store.lessons()) if self._with_lessons else []
        lines = {kind: file.lines() for kind, file in store.files.items()}
        for lesson in lessons:
            place = f"{store.files[lesson.kind].name}:{lines[lesson.kind][lesson.id]}"
            text = f"A lesson of this project: {stated(lesson)}\n{lesson.failure}".strip()
            self._project_index.add(SearchResult(place, lesson.title, text))

    def _files(self) -> Iterator[tuple[str, str]]:
        """Yield each file's name and text, up to MAX_PROJECT_CHARS in all."""
        chars_left = MAX_PROJECT_CHARS
        with scratch_workspace(self._project) as workspace:
            names = [name for name in workspace.files() if self._is_searched(name)]
            names.sort(key=_docs_then_shallow_files)
            for name, text in navigate.texts(workspace, names):
                chars_left -= len(text)
                if chars_left < 0:
                    return
                yield name, text

    def _is_searched(self, name: str) -> bool:
        is_secret = any(part.startswith(_SECRET) for part in name.split("/"))
        return not (is_secret or name.endswith(_GENERATED) or name in self._without)

    @cached_property
    def _import_folders(self) -> list[Path]:
        # The project itself may be installed, and is searched already.
        return [
            folder
            for folder in python_folders(self._project)
            if folder.name == "site-packages" or not folder.is_relative_to(self._project)
        ]

    def _index_packages(self, query: str) -> None:
        """Add the packages that the query names to the index, each once."""
        for name in packages.named(query):
            if name in self._indexed_names or self._package_count >= MAX_PACKAGES:
                continue
            roots = packages.roots(name, self._project, self._import_folders)
            for root in roots:
                if root not in self._indexed_roots:
                    parent = f"{root.parent}/".removeprefix(f"{self._project}/")
                    self._package_index.add_files(packages.texts(root, self._project), parent)
            for result in packages.builtin_docs(name):
                self._package_index.add(result)
            self._indexed_names.add(name)
            self._indexed_roots.update(roots)
            if roots:
                self._package_count += 1


def _docs_then_shallow_files(name: str) -> tuple[bool, int]:
    is_doc = name.endswith((".md", ".rst"))
    return not is_doc, name.count("/")
