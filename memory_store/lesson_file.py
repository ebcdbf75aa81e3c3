"""One lesson file on disk, kept parsed for as long as its bytes stay the same."""

from pathlib import Path

from memory_store import markdown
from memory_store.errors import ReflexionError
from memory_store.files import read_text, write_atomic
from memory_store.markdown import Section
from memory_store.project import MEMORY_DIR, inside, memory_dir

MAX_FILE_BYTES = 32 * 2**20


class LessonFile:
    def __init__(self, project: Path, name: str, title: str) -> None:
        self.project = project
        self.name = f"{MEMORY_DIR}/{name}"
        self.title = title
        self.sections: list[Section] = []
        self.foreign: list[Section] = []  # lessons in people's own shapes; never rewritten
        self.foreign_lines: dict[str, int] = {}
        self._bytes = b""

    @property
    def path(self) -> Path:
        path = inside(self.project, self.name)
        if path.suffix.lower() != ".md" or (path.exists() and not path.is_file()):
            raise ReflexionError(f"{self.name} is not a Markdown file. Move it out of the way.")
        return path

    @property
    def newline(self) -> str:
        return "\r\n" if self._bytes[: self._bytes.find(b"\n") + 1].endswith(b"\r\n") else "\n"

    def refresh(self) -> bool:
        """Whether the file changed. Bytes are compared, as times and sizes can hide an edit."""
        path = self.path
        try:
            self._check_size(path.stat().st_size)
            if path.read_bytes() == self._bytes:
                return False
        except FileNotFoundError:
            if not self._bytes:
                return False
        text = read_text(path)
        self.sections, self._bytes = markdown.parse(text, self.sections), text.encode()
        return True

    def appended(self, sections: list[Section], text: str) -> list[Section]:
        """`sections` with a new one at the end."""
        last = sections[-1].text if sections else f"# {self.title}{self.newline}"
        spaced = markdown.read(last + markdown.gap(last, self.newline))
        return [*sections[:-1], spaced, markdown.read(text.replace("\n", self.newline))]

    def stamped(self) -> list[Section]:
        """A copy of the sections, with ids in the plain entries that people wrote."""
        if self.foreign:
            return list(self.sections)
        return [
            s if s.stamped or not s.id else markdown.read(markdown.stamp(s)) for s in self.sections
        ]

    def save(self, sections: list[Section]) -> None:
        """Replace the file. The caller holds the lock."""
        if sections == self.sections:
            return
        content = "".join([section.text for section in sections]).encode()
        self._check_size(len(content))
        memory_dir(self.project)
        path = self.path
        for draft in path.parent.glob(f".{path.name}.*.tmp"):  # left by a writer that was killed
            draft.unlink()
        write_atomic(path, content)
        self.sections, self._bytes = sections, content

    def line(self, index: int) -> int:
        """Where a section starts."""
        return 1 + sum(section.text.count("\n") for section in self.sections[:index])

    def _check_size(self, size: int) -> None:
        if size > MAX_FILE_BYTES:
            raise ReflexionError(
                f"{self.name} is past the limit of {MAX_FILE_BYTES >> 20} MiB. "
                "Move old entries to another file, or retire them and run `reflexion prune`."
            )
