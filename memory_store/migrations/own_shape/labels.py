"""What the labels in people's notes mean, and how to find them in a line."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

MAX_LABEL_CHARS = 80  # no more text than this is searched for a label


class Meaning(NamedTuple):
    role: str  # a key of _VOCABULARY, or "" for a label that is not known
    rank: int  # among the labels of one role, the lowest wins


class Labelled(NamedTuple):
    label: str
    text: str


# Within "rule", an earlier word wins: a prevention says more about next time than a fix does.
_VOCABULARY = {
    "rule": """heuristic, rule, rule of thumb, guideline, principle, prevention, prevent,
        how to avoid, how to prevent, next time, going forward, from now on, in future,
        do differently, lesson, lesson learned, lesson learnt, takeaway, take away, moral, do,
        do this, do instead, instead, use instead, start, always, prefer, right, right way,
        correct, good, better, best practice, recommendation, recommended, advice, correction,
        fix, fixed by, solution, resolution, remedy, cure, workaround, mitigation, countermeasure,
        what to do, what works, what worked, action, strategy, approach, decision, tip, answer,
        remember, learning, learned, learnt, til, insight, conclusion, pattern,
        règle, leçon, prévention, à faire, à retenir, correctif, regel, lektion, lehre, lösung,
        maßnahme, abhilfe, regla, lección, solución, corrección, prevención, regra, lição,
        solução, correção, regola, lezione, soluzione, oplossing, правило, урок, решение, вывод,
        ルール, 教訓, 再発防止, 対策, 対処, 解決, 解決策, 学び, 规则, 規則, 教训, 预防, 正确做法,
        解决, 解决方案, 解决办法, 经验, 규칙, 교훈, 해결, 해결책, 대책""",
    "avoid": "don't, dont, do not, never, avoid, stop, à éviter, évitez, evitar, vermeiden, 禁止",
    "halt": """halt, problem, mistake, failure, symptom, symptoms, issue, bug, incident, pitfall,
        gotcha, trap, anti pattern, antipattern, bad, wrong, incorrect, what happened,
        what went wrong, what broke, what failed, went wrong, reality, actual, observed,
        observation, summary, question, problème, erreur, symptôme, fehler, problema, síntoma, erro,
        errore, probleem, проблема, ошибка, 問題, 失敗, 症状,
        事象, 问题, 错误, 现象, 문제, 증상, 실수""",
    "evidence": "evidence, error, error message, message, output, log, traceback, エラー, 报错",
    "trace": """trace, cause, root cause, why, reason, rationale, because, gap, analysis, diagnosis,
        investigation, critique, explanation, pourquoi, ursache, warum, grund, causa, por qué,
        motivo, oorzaak, причина, 原因, 理由, 根因, 원인""",
    "context": """context, trigger, when, where, applies to, how to apply, scope, area, situation,
        scenario, file, files, component, module, task, command, background, contexte, kontext,
        contexto, контекст, 状況, 背景, 场景, 상황""",
    "title": "title, name, topic, titre, titel, título, 件名, 标题",
    "date": "date, logged, added, created, first seen, discovered, datum, fecha, 日付, 日期, 날짜",
    "count": """recurrence, recurrence count, recurrences, count, occurrences, times, times seen,
        seen, hits, frequency, repeats, 回数, 次数""",
    "status": "status, state, statut, estado, 状態, 状态",
    "guard": "guard",
    "note": """note, example, description, details, detail, expectation, expected, impact,
        consequence, consequences, result, outcome, timeline, metadata, tags, category, type,
        priority, severity, confidence, source, author, owner, id, related, last seen, updated,
        last updated, verification, reproduction, steps to reproduce, environment, memory update""",
}
_WORDS = [
    (" ".join(word.split()), role)
    for role, words in _VOCABULARY.items()
    for word in words.split(",")
]
_MEANINGS = {word: Meaning(role, rank) for rank, (word, role) in enumerate(_WORDS)}
_UNKNOWN = Meaning("", len(_WORDS))
_FILLER = re.compile(  # words around a known label, as in "The quick fix applied"
    r"^(?:(?:the|our|my|a|new|key|main|suggested|proposed|general|final|quick|permanent"
    r"|preventive|corrective|prevention|what (?:i|we)(?:'ll| will)?) )+"
    r"| (?:applied|taken|approach|pattern|way|for next time)$"
)
_PHRASES = {  # labels that are worded freely, each with the word that it comes down to
    r"(?:what|how) .*\b(?:should|instead|next time|differently|fixed|solved|prevent|avoid)": "rule",
    r"(?:rule|lesson|fix|solution) (?:for|to|going|from|\d+$)": "rule",
    r"what .*\b(?:wrong|happened|broke|failed)": "problem",
    r"why (?:it|this|that) ": "why",
}
_SIGNS = {"✅": "good", "✔": "good", "✓": "good", "❌": "bad", "✗": "bad", "🚫": "bad"}
_ASIDE_OR_NUMBER = re.compile(r"\(.*?\)|^\W*\d+[.)]")
_BETWEEN_ALTERNATIVES = re.compile(r" ?/ ?| & | and ")  # "Fix / Prevention"
_WORD = re.compile(r"[^\W_]+(?:'\w+)?")
_WORD_CHAR = re.compile(r"\w")
_COLON = re.compile("[:\uff1a]")
_EMPHASISED_LABEL = re.compile(
    r"(?P<mark>\*\*|__|\*|_)(?P<label>[^*_:\uff1a`]{1,40})"
    r"(?:[:\uff1a] ?(?P=mark)"  # **Fix:**
    r"|(?P=mark)(?: ?\([^()]{1,20}\))? ?(?:[:\uff1a]|[-\u2013\u2014] |$))"  # **Fix** (short):
)
_PLAIN_LABEL = re.compile(
    r"(?P<label>[^\W\d_][\w '\u2019/()-]{0,30}?) ?(?::(?!\S)|:(?=[^\x00-\x7f])|\uff1a)"
)
_ORNAMENT = re.compile(r"(?:\[[ xX]\]|[^\w*`\[\"'(<~@$./-])*")  # checkboxes, emoji, spaces
# Code spans are matched only so that the separators in them are passed over.
_CODE_OR_SEPARATOR = re.compile(
    r"`[^`]*`|(?P<separator> \| |[.;!?,] |。| [-\u2013\u2014→/] | (?=\*\*))"
)
_TRAILING_SEPARATORS = " |;,/→\u2013\u2014-"


@lru_cache(maxsize=4096)
def meaning(label: str) -> Meaning:
    """Look a label up, whatever its case, numbering and filler words."""
    text = unicodedata.normalize("NFKC", label[:MAX_LABEL_CHARS]).lower().replace("\u2019", "'")
    text = _ASIDE_OR_NUMBER.sub("", text)
    for alternative in _BETWEEN_ALTERNATIVES.split(text):
        words = " ".join(_WORD.findall(alternative))
        found = _MEANINGS.get(words) or _MEANINGS.get(_FILLER.sub("", words))
        if found:
            return found
    return _UNKNOWN


def role(label: str) -> str:
    return meaning(label).role


def mostly_known(labels: Sequence[str]) -> bool:
    """Whether more than half of the labels have a role."""
    known = [label for label in labels if role(label)]
    return len(known) > len(labels) / 2


@lru_cache(maxsize=1024)  # a line is looked at several times before its place is clear
def labelled(line: str) -> tuple[Labelled, ...]:
    """Cut a line at its labels. Text before the first label has an empty one."""
    cuts = [0]
    for found in _CODE_OR_SEPARATOR.finditer(line):
        if found["separator"] and _starts_a_part(line, cuts[-1], found):
            cuts.append(found.end())
    parts = [line[start:end].rstrip(_TRAILING_SEPARATORS) for start, end in pairwise(cuts)]
    parts.append(line[cuts[-1] :])
    return tuple(_split_label(part.strip()) for part in parts)


def first_label(line: str) -> str:
    """Return the label that the line starts with, or ""."""
    return labelled(line)[0].label


def _starts_a_part(line: str, part_start: int, separator: re.Match[str]) -> bool:
    """Whether a new label follows the separator, and ends the part that began at `part_start`."""
    before = line[part_start : min(separator.start(), part_start + MAX_LABEL_CHARS)]
    if not _WORD_CHAR.search(before):
        return False
    after = line[separator.end() : separator.end() + MAX_LABEL_CHARS]
    label = _split_label(after).label
    if not label or not _split_label(before).text:  # a label's own text may look like a label
        return False
    stands_out = separator.group() == " | " or after.startswith("**")
    return stands_out or role(label) not in ("", "note")


def _split_label(text: str) -> Labelled:
    """Split off the label that `text` starts with. One without emphasis must be known."""
    opening = _ORNAMENT.match(text)
    ornament = opening.group() if opening else ""
    rest = text.removeprefix(ornament)
    if found := _EMPHASISED_LABEL.match(rest):
        label = _known_wording(found["label"].strip())
        if role(label) or _COLON.search(found.group()):
            return Labelled(label, rest[found.end() :].strip())
    found = _PLAIN_LABEL.match(rest)
    if found and role(found["label"]):
        return Labelled(found["label"].strip(), rest[found.end() :].strip())
    if sign := _SIGNS.get(ornament[:1]):
        return Labelled(sign, rest)
    return Labelled("", text)


def _known_wording(label: str) -> str:
    """Return the known word that a freely worded label comes down to, or else the label."""
    if role(label):
        return label
    for phrase, word in _PHRASES.items():
        if re.match(phrase, label.lower()):
            return word
    return label
