"""Where the cause stands among other errors. The lines are invented, in the format of each tool."""

import pytest

from memory_store.logs.failure import error_lines, looks_like_log, same_failure, states_a_cause
from memory_store.logs.wrappers import is_verdict

PROGRESS = "compiling one more module\n" * 12
MAKE = "make: *** [Makefile:2: all] Error 1"


def gradle(reason):
    return (
        "* What went wrong:\nExecution failed for task ':pen:compileJava'.\n"
        "> Could not resolve all files for configuration ':pen:compileClasspath'.\n"
        "   > Could not resolve zoo:gate:1.0.\n     Required by:\n         project :pen\n"
        f"      > Could not get resource 'https://zoo.example/gate.pom'.\n         > {reason}\n"
        "   > Could not resolve zoo:lock:1.0.\n      > Skipped due to earlier error\n\n* Try:\n"
    )


def spring(reason):
    return (
        "java.lang.IllegalStateException: Failed to load the context of the test application\n"
        "\tat zoo.Pen.open(Pen.java:3)\n"
        f"Caused by: java.io.IOException: {reason}\n\t... 20 more\n"
    )


CHAINS = {
    "gradle": gradle("The certificate of fern has expired"),
    "java": spring("The fern is locked"),
    "cargo": "error: failed to get `a`\n\nCaused by:\n  no source\n\nCaused by:\n  fern is yanked",
    "verdict": "* What went wrong:\n> A build operation failed.\n   > The fern is locked",
    "plugin": "* What went wrong:\nThe plugin is refused\n> The fern is on the classpath already",
}
BYSTANDERS = {
    "buildkit": "#7 1.204 error: no init\n#8 0.412 error: no fern\n#7 DONE 4.1s\n#8 ERROR: exit",
    "docker": "Step 1/2 : RUN a\nerror: no init\nStep 2/2 : RUN b\nerror: no fern",
    "actions": "##[group]Run a\n##[endgroup]\nerror: no init\n"
    "##[group]Run b\necho error: in the script\n##[endgroup]\nerror: no fern\n##[error]Job failed",
    "echoed steps": "$ ./setup\nError: no mirror\nSetup finished.\n$ node a.js\nError: no fern",
    "a later step": f"$ make\nerror: no fern\n{MAKE}\n$ ./upload\nerror: no report",
    "helper": f"find: 'docs': No such file or directory\n{PROGRESS}error: no fern",
    "surefire": "java.io.IOException: retry\nopens(Pen) <<< ERROR!\nzoo.LateException: fern",
    "echo": "+ echo error: no tag\nerror: no fern",
}
WORDINGS = {
    "verdict as a heading": "Error: Transform failed with 1 error:\nThe fern is unclosed",
    "under maven's info": "[INFO] ERROR in ./a.js\n[INFO] ----\n[INFO] The fern is unclosed",
    "the last words": f"Failed to warm the cache\n{PROGRESS}The fern is too old\n{MAKE}",
    "a sentence": "Someone ate the fern.\nexit status 2",
    "no known word": f"ofen: der fern fehlt\n{MAKE}",
}
LOGS = CHAINS | BYSTANDERS | WORDINGS


@pytest.mark.parametrize("kind", LOGS)
def test_the_cause_comes_first(kind):
    assert "fern" in error_lines(LOGS[kind])[0]


@pytest.mark.parametrize("kind", BYSTANDERS)
def test_a_harmless_error_makes_no_two_failures_the_same(kind):
    log = BYSTANDERS[kind]
    other = log.replace("no fern", "disk full").replace("fern", "gate")
    assert not same_failure(log, other)


@pytest.mark.parametrize("chain", [gradle, spring])
def test_chains_are_compared_by_their_roots(chain):
    log = chain("The password was refused")
    other = chain("Read timed out")
    assert same_failure(log, log)
    assert not same_failure(log, other)
    assert not same_failure(error_lines(log), error_lines(other))


@pytest.mark.parametrize(
    ("evidence", "log"),
    [
        ("Could not resolve zoo:gate:1.0.", gradle("Read timed out")),
        (spring("").splitlines()[0], spring("Read timed out")),
    ],
)
def test_evidence_that_holds_only_the_outer_link_still_matches(evidence, log):
    assert same_failure(evidence, log)
    assert same_failure(error_lines(log), [evidence])


@pytest.mark.parametrize("reason", ["Read timed out", "java.io.IOException: Read timed out"])
def test_a_stored_chain_is_still_known_by_its_root(reason):
    evidence = "\n".join(error_lines(gradle(reason)))
    other = "\n".join(error_lines(gradle("The password was refused")))
    assert same_failure(evidence, gradle(reason))
    assert not same_failure(evidence, other)


def test_a_link_that_says_nothing_is_no_root():
    assert error_lines(gradle("zoo.example"))[0].startswith("Could not get resource")


@pytest.mark.parametrize(
    "log",
    [
        f"sh: 1: fern: not found\n{MAKE}\n{PROGRESS}error: no gate",
        "e: A.kt:1:2 Unresolved reference: fern\n> Task :gate:jar UP-TO-DATE",
        "fatal: not a git repository: fern\nOSError: git describe gave nothing",
    ],
)
def test_an_earlier_error_that_did_harm_stays_first(log):
    assert "fern" in error_lines(log)[0]


@pytest.mark.parametrize(
    "line",
    [
        "ERROR: Linking failed; build stopped.",
        "error: the 'prepare' script exited with status 3, see the log above",
        "##[error]Fern command failed with non-zero exit code on the following projects",
        "Failing build: Failed to build site",
    ],
)
def test_a_verdict_is_no_cause(line):
    assert not states_a_cause(line)
    assert not same_failure(line, line)
    assert "fern" in error_lines(f"{line}\nerror: no fern")[0]


@pytest.mark.parametrize(
    "line",
    [
        "error: build failed: disk full",
        "error: failed to install 'fern': package not found",
        "RuntimeError: build failed",
        "a_test.go:8: failed",
        "Error: Command failed: ./gen",
        "error: 'the build failed'",
        "FAILED (failures=1)",
    ],
)
def test_a_line_that_tells_its_failure_from_another_is_no_verdict(line):
    assert not is_verdict(line)


@pytest.mark.parametrize("above", ["ofen: der Ofen glüht", "The cache is not set up"])
def test_a_guess_is_shown_but_never_matched(above):
    log = f"{above}\n{MAKE}"
    assert error_lines(log) == [above, MAKE]
    assert not states_a_cause(log)
    assert not same_failure(log, log, related_work=True)


@pytest.mark.parametrize("message", ["No space left on device", "Нет такого файла или каталога"])
def test_a_message_of_the_system_is_a_cause(message):
    assert states_a_cause(f"tar: fern: {message}")


@pytest.mark.parametrize("text", ["The build failed", "Handle this: permission denied"])
def test_a_person_may_use_the_same_words(text):
    assert not looks_like_log(text)


def test_a_test_report_is_read_in_its_own_order():
    log = f"{spring('The fern is locked')}AssertionError: 1 != 2\nFAILED (failures=1)"
    assert error_lines(log)[0].startswith("java.lang.IllegalStateException")
