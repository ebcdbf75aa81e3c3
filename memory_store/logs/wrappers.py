"""Recognises the lines of programs that run other programs: build systems, package managers and CI.

Such a line is the same whatever went wrong below it, so it is never a cause. Most are verdicts,
such as "ERROR: Loading failed; build aborted", which every tool makes from the same few words.
"""

from functools import lru_cache

from memory_store.logs import patterns
from memory_store.logs.prefixes import MAX_STACKED, without_prefix
from memory_store.logs.tables import Lazy

MAX_RELAYED_CHARS = 1200
NESTED_MARK = "> "  # Gradle puts it before each reason of a chain

_FAILING = ("fail", "abort", "exit", "errors", "errored", "problems", "terminated", "occur")
_EMPTY_WORDS = """
    fail fails failed failing failure failures errored errors problems abort aborted aborting
    exit exited exiting terminated stopped occurred encountered
    build builds building built compile compiling compilation compiler link linking linker
    command commands subcommand script scripts process subprocess sub child program execute
    executing execution run running ran task tasks job jobs step steps stage target targets goal
    hook install installing installation configure configuring configuration generate generation
    transform bundle bundling loading analysis startup deploy deployment pipeline workflow recipe
    project projects package packages module modules service site app application image plugin
    native extension external internal resource resources dependencies test tests check checks
    lint validation verification action operation invocation lifecycle phase user worker
    make cmake ninja gradle maven mvn bazel npm yarn pnpm webpack vite docker gyp pip cargo gcc
    terraform android kotlin java javac xcode xcodebuild msbuild bash sh cmd powershell
    error err fatal exception warning warnings issue issues problem code status value result
    return returned finished finish ended completed complete successfully non zero nonzero
    unexpected unexpectedly found detected reported following previous waiting other
    see above below log logs output details more signal null information message messages
    a an the this that there one some multiple all was were is are has have had be been did does
    do not could cannot unable to with while when during in on at of for from due because
    and or by please s ms
"""
_EMPTY = frozenset(_EMPTY_WORDS.split())
_REASONS = ("not found", "no module", "no package", "no target")  # made of the words above
_NAME = Lazy(
    r"'[^' ]*'|\"[^\" ]*\"|`[^` ]*`|['\"][^'\"]*['\"](?=:? (?:exited|fail))"
    r"|(?<!\S)\S*[/\\]\S*|\(\S+\)|\b\d[\w.]*"  # a path, a remark or a number
    r"|\b[\w.]+:? (?=(?:commands?|build|task|script|process) +(?:fail|exit|return))"  # whose
)
_WORD = Lazy(r"[^\W\d]\w*")
# A place in the source, or what node:test quotes of the project's own error.
_PARTICULAR = Lazy(r"\S+[:(]\d|error: '|\w+Error: ")


def unrelayed(text: str) -> str:
    """Return the message that a stripped line passes on, or the line itself."""
    for _ in range(MAX_STACKED):
        found = patterns.RELAYS.match(text[:MAX_RELAYED_CHARS])
        if not found:
            break
        text = text[found.end() :]
    return text


@lru_cache(maxsize=1024)
def own_words(line: str) -> str:
    """Return a line without its prefixes and relays, which stored evidence may still have."""
    return unrelayed(without_prefix(line).strip())


@lru_cache(maxsize=1024)
def is_wrapper(line: str) -> bool:
    """Whether the line would be the same for another failure under the same wrapper."""
    text = own_words(line).removeprefix(NESTED_MARK)
    if not text or patterns.ASIDES.match(without_prefix(line).strip()):
        return True
    tables = (patterns.WRAPPERS, patterns.HEADINGS, patterns.ENDINGS, patterns.ASIDES)
    return any(table.match(text) for table in tables) or is_verdict(text)


def is_heading(text: str) -> bool:
    """Whether the message of this failure is on the lines below."""
    if patterns.HEADINGS.match(text) or patterns.RAISED_HEADINGS.match(text):
        return True
    # "2 targets failed:" and "The following commands failed:" are followed by names.
    return text.endswith(("error:", "errors:", "output:")) and is_verdict(text)


def is_verdict(text: str) -> bool:
    """Whether the stripped line says that something failed, and nothing of why."""
    lower = text.lower()
    if not any(stem in lower for stem in _FAILING) or any(why in lower for why in _REASONS):
        return False
    words = _WORD.compiled.findall(_NAME.compiled.sub(" ", lower))
    if not (_EMPTY.issuperset(words) and any(word.startswith(_FAILING) for word in words)):
        return False
    particular = (_PARTICULAR, patterns.SUMMARIES, patterns.RAISED_HEADINGS)
    return not any(form.match(text) for form in particular)
