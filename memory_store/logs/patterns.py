"""How tools word the lines of a log. A row is matched at the start of a stripped line."""

from memory_store.logs.tables import Lazy, Table

EXCEPTION = (
    r"(?:(?:[\w$]+\.)*(?:[A-Z]\w*)?(?:Error|Exception|Interrupt|Exit|Failure)\b"  # KeyError
    r"|(?:\w+\.)+(?:error|[A-Z]\w+)(?=: ))"  # any class with its module, as in shop.Late
)
_SYMPTOM = (
    r"no such|not found|not permitted|permission denied|cannot|can't|could not|couldn't|unable to"
    r"|unbound|undefined|unexpected|unknown|invalid|illegal|missing|expected|refused|timed out"
    r"|unrecognized|unresolved|unsupported"
)
# What the C library and the shell say. A program puts its own name or a file's before it.
_SYSTEM_MESSAGE = (
    r"no such file|permission denied|operation not permitted|command not found|no space left"
    r"|out of memory|cannot allocate|bad file desc|exec format|read-only file|file exists"
    r"|(?:is|not) a directory|too many open|connection re|already in use|bad interpreter"
    r"|[\w ]*nicht gefunden|keine berechtigung|aucun fichier|commande introuvable|no existe el"
    r"|нет такого файла|команда не найдена|没有那个文件|未找到命令|そのようなファイル"
)
# "error" in the languages that compilers are translated into.
_ERROR = (
    r"(?i:error?e?|fehler|erreur|fejl|virhe|greška|fout|fel|hata|lỗi|błąd|chyba|hiba"
    r"|ошибка|помилка|грешка|σφάλμα|エラー|错误|錯誤|오류)"
)
_COLON = r"\s?[:\uff1a] ?"
_PLACE_OR_TIME = r"(?:(?:\S*[^\sa-z]|fatal) ){0,3}"  # but not the start of a sentence
_JAVA_CLASS = r"(?:(?:Caused by: )?\w+\.[\w.$]+(?:Exception|Error): )?"
_NOT_RAISED = r"(?!E |\S*\w(?:Error|Exception):)"  # the project's own code may raise such a message

# Lines that say what went wrong, in the common forms. Only these count in a test runner's report.
CAUSES = Table(
    rf"(?:Uncaught |Caused by: |Exception in thread \S+ )?{EXCEPTION}(?: \[\w+\])?(?::|$)",
    rf"{_PLACE_OR_TIME}(?i:error|fatal|panic)(?: ?\[[\w-]+\]| [A-Z]+\d+)?: *\S",  # compilers, git
    r"assert\b.*(?:==|!=|[<>]| in | is |False|None)",
    r"Expected values to be",  # node:test
    r"(?:\S+:\d+:\d+: )?[A-Z]{1,5}\d{3,4} \S",  # ruff
    r"\S+\.go:\d+(?::\d+)?: \S",
    r"\d+:\d+ +error ",  # eslint
    r".*(?:undefined reference|multiple definition) (?:to|of)",
    r".*\*\*\* .*Stop\.",  # make
    r".*Segmentation fault",
    r"[\w./-]+: (?:line )?\d+: \S",  # a shell
    rf"(?!(?:fix|feat|bug|todo|task):)[a-z./][\w./-]*: .*(?i:{_SYMPTOM})",  # a Unix tool
)

# The same, in the forms of particular tools and locales.
TOOL_CAUSES = Table(
    r"[eE]: \S",  # Kotlin, apt
    r"\S.*\.\w+: ?[\[(]\d+, ?\d+[\])] \S",  # javac under Maven
    r"\S+\.[a-z]\w*:\d+:\d+: (?![\w ]+:|(?i:warn|note|info|in ))[A-Z'`].*[^:]$",  # linters
    r"\S+:\d+:in .*: .* \([A-Z][\w:]+\)$",  # Ruby
    r"(?:[A-Z]\w*::)+[A-Z]\w*: \S",
    r"\S+: [A-Z]\w*Error: \S",  # prettier, babel
    r"\[warn\] Code style issues",
    rf"(?:\S+?:\d+(?::\d+)?|[\w+.-]+){_COLON}(?:\w+ ?)?{_ERROR}(?: \w+){{0,4}}{_COLON}\S",  # gcc
    rf".*:\(\.\w[^)]*\+0x\w+\){_COLON}(?!warn|Warn)\S",  # ld
    r"\S*/ld(?:\.\w+)?\s?: (?!(?i:warn|attention|aviso)).*[^:]$",
    r"(?:.+, referenced|duplicate symbol \S+) (?:from|in):$",
    r"\S+\s?: \*\*\* [^\[].*\.\s+\w+\.$",  # make
    r".*: (?:fatal )?(?:error|Fehler|erreur) [A-Z]+\d+ ?: \S",  # MSVC, dotnet
    r"(?:PHP )?(?:CMake|Type|Syntax|Fatal|Parse|.*AAPT:) [Ee]rror: +\S",
    r"(?:docker: )?Error (?:response from daemon|in \w+): \S",  # Docker, Bazel
    r"Module (?:not found|parse failed|build failed): \S",  # webpack
    r"ERROR in \S+ \S",
    r"TS\d+: \S",
    r"\S \[ERROR\] \S",  # esbuild
    r"error (?:\S+@\S+: |An unexpected error occurred: |Couldn't find |Your lockfile )",  # Yarn
    r"expect\(\S+\)\.\S+(?: // .*)?$",  # jest
    r"Cannot find module '\S+' from '",
    r"thread .* panicked at '",  # Rust before 1.73
    r"(?:[\w$]+\.)+\w+ at \w+\.\w+:\d+$",  # JUnit under Gradle
    r"(?:--   )?(?:No p|P)ackage \S+ (?:.*not )?found",  # pkg-config
    r"Could not find .* in (?:any of the sources|locally|rubygems)",  # Bundler
    r"go: \S.*(?:requires go |errors parsing|no matching versions|does not contain)",
    r"'\S+' is not recognized as an internal",  # Windows
    r"(?:Killed|(?:Aborted|Illegal instruction|Bus error)(?: \(core dumped\))?)$",
    # After a capital, the system's message has one too. Otherwise a person wrote the sentence.
    rf"(?:[^A-Z].*(?:: |\uff1a|- )|.+(?:: |\uff1a|- )(?![a-z]))(?i:{_SYSTEM_MESSAGE})",
)

# Lines that name what a stock message, such as "cannot find symbol", is about.
SUBJECTS = Table(
    r"(?:[Ss]ymbol|符号|シンボル) ?: +\S",  # javac
    r"on \S+ line \d+(?:, in .*)?:$",  # Terraform
    r"\d+: +\S+ += ",
)

# Lines that add to the cause just above them.
DETAILS = Table(
    r"E\s",  # pytest
    r"\S+ note: ",
    r"[+-] ",
    r"(?:left|right|got|actual  |(?:Expected|Received)(?: \w+)?): ",
)

# Lines that say that something failed, but not why.
SUMMARIES = Table(
    r"(?:FAILED|ERROR|(?:--- )?FAIL:?|not ok|[✖✗●])(?:\s|$)",
    r"[=_!-]{3,} .*(?i:err|fail|interrupt)",  # pytest's headings
    r"\S+:\d+: \w+$",  # and the last line of its traceback
    r"(?:Found |(?:\d+ \w+, )+)?\d+ (?:errors?|failed|failing|failures?)\b",
    r"ERROR: \w+ \([\w.]+\)",  # unittest
    r"ImportError: Failed to import test module",
    r"error: (?:'test failed'|could not compile|aborting due|test failed|recipe)",
    r"test (?:\S+ \.\.\. FAILED|result:)",  # cargo
    r"thread .* panicked(?! at ')",
)

# Lines that may hold a word such as "error", and still report none.
NOISE = Table(
    r"(?:\S+ ){0,2}(?:\w*Warning|warning|WARN(?:ING)?|INFO|DEBUG|note|help|hint)\b",
    r'(?:at \S|File "|Traceback \(most)',  # a stack
    r"(?:[>|]|\d+ +\||(?:raise|throw|except|def|class|import|from|return|with|if) )",  # source
    r"(?:\++|\$) [a-z./\[]",  # a command that a shell echoes
    r"(?:[✔✓\u2139]|ok \d|# Subtest|(?:failureType|code|name): ')",  # node:test
    r".*\bPASSED\b",
    r".*\.\.\. ok$",
    r".*\b(?:0|no) (?:errors?|fail)",
    r".* exited with (?:code )?0\W*$",
)

# Lines inside an error that say nothing. They are passed over as if they were not there.
FILLERS = Table(
    r"E(?:$|\s+(?:Use -v|[?^]|\(Background|For further))",  # pytest, SQLAlchemy, pydantic
    r"\+ actual - exp",
)

# The marks that a wrapper puts before a message that it passes on. The rest is graded by itself.
RELAYS = Table(
    r"npm error(?: +|$)",
    r"[\w-]+ ERR!(?: stack)?(?: +|$)",  # npm, node-gyp, lerna
    r"ERR_PNPM_\w+\s+",
    r"(?:##)?\[(?:ERROR|FATAL|error|!)\] *",  # Maven, sbt, GitHub Actions, CocoaPods
    r"::error(?: [^:]*)?:: *",
    r"Failed to execute goal (?:\S+ \(\S+\) )?on project \S+: *",  # Maven
    r"Execution \S+ of goal \S+ failed: *",
    r"(?:\w+(?: \S+| to build)?: )*failed to solve: ",  # BuildKit
    r'(?:ERRO(?:\[\d+\])? +|FATA(?:\[\d+\])? +|(?:time=\S+ )?level=(?:error|fatal) msg="?)',
    r"(?:❌|➤ YN00(?:01|09|16|18|27|28|35|41|82):)[\s│]+",  # xcpretty, Yarn
    r"= note: (?=\S*(?:\bl?ld\b|LINK|\.o\b|Undefined))",  # rustc, for the linker
)

# Lines whose message is on the next line that says anything.
HEADINGS = Table(
    r"(?:[*-] )?What went wrong:",  # Gradle
    rf"{_JAVA_CLASS}Execution failed for task '\S+'[^:]*$",
    rf"{_JAVA_CLASS}A (?:problem|failure) occurred (?:configuring|evaluating|while executing) ",
    rf"{_JAVA_CLASS}Could not (?:resolve all|determine the dep|create task|compile \w+ file)",
    r"(?:[A-Z]\w+ )?[Ee]rror(?: .*)?:$",  # CMake, R, Vite
    r"\S+[:\d] [Ee]rror:$",
    r"(?:ERROR|Error)(?:\[\w+\])? in \S+(?: [\d:-]+| \(.*)?$",  # webpack
    r"\w*(?:Error: )?Module \w+ failed(?: \(from .*\))?:$",
    r"(?:Failed to compile\.|Android resource \w+ failed|Caused by:)$",
    r"(?:ld: )?Undefined symbols(?: for architecture \w+)?:$",
    r"Failure/Error:",  # RSpec
    r"\S+:\d+: Failure$",  # GoogleTest
    r".* \*\*\* FAILED \*\*\*",  # ScalaTest
    r"Error:\s+Received unexpected error:$",  # testify
    r".*\b\d+ error(?:s|\(s\))? occurred:$",  # Terraform
    r".*(?:unable to select packages|have unmet dependencies|failed with message):$",
)

# The same, but raised by the project's own code. Alone, such a line is still all that tells its
# failure from another, so it is no wrapper.
RAISED_HEADINGS = Table(r"[\w$.:]*(?:Error|Exception):$", r"Error: Command failed: \S")

# What stands between a heading and its message: a path, a quoted name, a class, or a rule.
INTERLUDE = Lazy(r"(?:[.\w@-]*[/\\]\S+(?: [\d:-]+)?|'[\w:.-]+'\.|[A-Z][\w:]*:|\W+)$")

# Lines that say no more than that a program below this one failed. `wrappers.py` knows most such
# lines by their words, so these are the ones that hold a name, or that mark a text as a log.
WRAPPERS = Table(
    r"(?:FAILURE: |\*\* )?(?:BUILD FAIL|Build (?:failed|completed) with \w+ (?:exc|fail))",
    r"(?:(?:> )?(?:Task )?:\S+|\S.* > .*) FAILED$",  # Gradle
    r".*[.;] [Ss]ee (?:log|the compiler (?:error )?output|the report)",
    r"(?:\w+: )?Gradle task \w+ failed with exit",
    r"Skipped due to earlier error",
    r".*(?: <<< |\.\. ?)(?:FAILURE|ERROR)(?:!| \[)",  # Maven
    r"(?:COMPILATION ERROR|Some problems were|The build could not read|The project .* has \d+ e)",
    r"Test(?:s| Suites| Files)(?: run)?:? +\d+(?: failed|, Failures)",
    r"ERROR: (?:\S+:\d+:\d+:? .*failed:? \(|Build did NOT|Traceback|An error occurred)",  # Bazel
    r"Error: (?:Could not create the Java Virtual|A fatal exception has occ)",
    r"(?:-- )?Configuring incomplete, errors",
    r"(?:FAILED: \S|ninja: build stopped)",
    rf"\S*make(?:\.exe)?(?:\[\d+\])?{_COLON}(?:\*\*\* )?(?:\[|Target \S+ not remade)",
    r"\S+:\d+: recipe for target ",
    r"collect2(?:\.exe)?\s?:(?!.*(?:signal|cannot find))",
    r"\S+ (?:error: linker command failed|symbol\(s\) not found|final link failed: (?i:bad|nonr))",
    r"\S+ \w+ warnings being treated as errors",
    r".* error (?:LNK1120|MSB3073|MSB6006|MSB8066): ",
    r"(?:error: failed to run custom build|[Pp]rocess didn't exit succ)",  # cargo
    r"webpack .*compiled with \d+ error",
    r"(?:Failed at the \S+ \S+ script|\S+@\S+ \S+: `|\W*ELIFECYCLE\b)",  # npm, pnpm
    r"[Ee]rror:? (?:\S+: )?Command failed(?: with exit code|\.$)",  # Yarn
    r"(?:\S+ +)?ERROR:? +(?:run failed|command finished with error|command \()",  # turbo
    r"(?:> +)?(?:NX|Lerna) .* target.* failed$",
    r"Error occurred when checking code style",  # prettier
    r".*(?:finished with status 'error'| \.\.\. error$|\) did not run successfully)",  # pip
    r"(?:\S )?Encountered error while ",
    r"error: (?:subprocess-exited|metadata-generation|legacy-install|failed-wheel)",
    r"(?:ERROR: )*(?:Failed building|Failed to build [\w.-]+$|Could not build wh|Command errored)",
    r"(?:distutils|setuptools)\S+Error: command \S+ failed with exit",
    r"(?:\S+: exit -?\d+ \(|\S+: FAIL code |evaluation failed :)",  # tox
    r'(?:ERROR: )?(?:process "(?:/|cmd|\w+ )|executor failed running|=> ERROR \[)',  # BuildKit
    r"(?:Gem::Ext::BuildError: |An error occurred while installing )",
    r"E: Sub-process \S+ returned an error code",
)

# Lines that end in an exit status. A person may write one too, so they do not make a text a log.
ENDINGS = Table(
    rf"{_NOT_RAISED}(?!\S+\.go:).*\b(?:with|returned|failed:?)(?: an?)? \(?exit \w+:? \W?\d+\W*$",
    rf"{_NOT_RAISED}.* exited (?:with )?(?:(?:error |exit )?code:? |status )?\W?[1-9]\d*\W*$",
    rf"{_NOT_RAISED}.* returned (?:a )?non-zero (?:code:|exit status) \d+\W*$",
    rf"{_NOT_RAISED}(?!\S+\.go:)(?:[^:]+:? ){{0,2}}exit status \d+$",
)

# What a tool prints around a failure: its own state, and advice that fits any failure.
ASIDES = Table(
    r"\* (?:Try|Where|Exception is):?$",  # Gradle
    r"(?:> )?(?:Run with --|Use --|Get more help)",
    r"(?:To see the full stack|Re-run Maven|After correcting the|Please refer to|For more inform)",
    r"(?:\[Help \d+\]|\[(?:WARN(?:ING)?|DEBUG)\]|mvn <|(?:Failures|Errors):$)",  # Maven
    r"-- [A-Z]",  # CMake
    r"(?:Call Stack \(most|\S*make(?:\[\d+\])?: \*\*\* Waiting)",
    r"checking .*\.\.\. ",  # autoconf
    r"(?:[wW]|debconf|invoke-rc\.d|SLF4J|Error Trace):\s",
    r"(?:Step \d+(?:/\d+)? : |#\d+ \[|##\[(?:warning|debug|notice|group|command)\])",
    r"ERROR: pip's dependency resolver does not",
    r"(?:[\w-]+ (?:warn|info|verb\w*|http|notice|timing)|info|notice) [^=]",  # npm, Yarn
    r".*(?:ERR!|npm error) +(?:code|errno|syscall|path|signal|cwd|argv|System|node|npm|not ok)\b",
    r".*(?:ERR!|npm error) +(?:(?:in )?workspace|(?:at )?location|command|node-gyp|\w+ error$)",
    r".*(?:ERR!|npm error) +(?:A complete log|This is |There is likely|To see a list|\S+-debug)",
)

# For tools that no table knows: a word of complaint that is not part of a path or a name.
COMPLAINT_WORD = Lazy(rf"(?<![\w/.-])(?:err(?:or)?|fail(?:ed|ure|s)?|{_SYMPTOM})(?![\w/-])")
# A remark on a line of a file, which is how most linters report.
FINDING = Lazy(r"[\w./-]+\.[a-z]\w*:\d+(?::\d+)?: ?[^\W\d].* .*[^:,]$")
