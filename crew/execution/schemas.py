"""The execution agent's tools, as the model sees them."""

from pydantic import BaseModel, Field


class ListFiles(BaseModel):
    """List the files under a folder. A large folder is shown one level deep."""

    path: str = Field("", description="a folder, or empty for the whole project")


class SearchFiles(BaseModel):
    """Find the lines that match a regular expression (RE2), and the files whose path does."""

    pattern: str = Field(description="start it with (?i) to ignore case")
    glob: str = Field("", description="only this file, folder or glob, such as src/**/*.{ts,tsx}")
    context: int = Field(0, description="how many lines to show before and after each match")


class ReadFile(BaseModel):
    """Read a file, or some lines of it. The line numbers shown are not part of the file."""

    path: str
    start_line: int = 1
    end_line: int = Field(0, description="the last line to show, or 0 for as many as fit")


class EditFile(BaseModel):
    """Replace `old` with `new` in a file. `old` must stand there exactly, and only once."""

    path: str
    old: str
    new: str
    replace_all: bool = Field(False, description="replace every place where `old` stands")


class WriteFile(BaseModel):
    """Create a file, or replace one with its complete new content."""

    path: str
    content: str


class MoveFile(BaseModel):
    """Move or rename a file or a folder."""

    path: str
    new_path: str


class DeleteFile(BaseModel):
    """Delete a file."""

    path: str


class RunCommand(BaseModel):
    """Run a shell command, such as a single test. The person may have to agree first."""

    command: str = Field(description="for POSIX sh, which lacks bash's {a,b} and [[ ]]")


class RunConfinedCommand(RunCommand):
    """Run a shell command, such as a single test or a formatter, in a sandbox.

    It can write only the project and $TMPDIR, and has no network unless the person allowed that.
    git can only read, and changes to ignored files do not reach the person.
    """


class RunCheck(BaseModel):
    """Run the project's check."""


class AskPerson(BaseModel):
    """Stop the work, because you are blocked or only the person can decide something."""

    message: str = Field(description="what you need from them, and why")


TOOLS: dict[str, type[BaseModel]] = {
    "list_files": ListFiles,
    "search": SearchFiles,
    "read_file": ReadFile,
    "edit_file": EditFile,
    "write_file": WriteFile,
    "move_file": MoveFile,
    "delete_file": DeleteFile,
    "run_command": RunCommand,
    "run_check": RunCheck,
    "ask_person": AskPerson,
}
CONFINED_TOOLS = TOOLS | {"run_command": RunConfinedCommand}
