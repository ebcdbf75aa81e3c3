"""Keeps a standing rule that a person has stated. Their word is its proof."""

from crew.learning.rule_checks import objection_to_rule
from memory_store.errors import ReflexionError
from memory_store.lesson import Lesson
from memory_store.memory import Memory
from memory_store.storage import entries

MAX_QUOTE_CHARS = 300


def keep_stated_rule(
    memory: Memory, rule: str, quote: str, *, run: str, title: str = "", context: str = ""
) -> Lesson:
    """Store the rule as proven. The caller has found `quote` in what the person wrote.

    If the person has undone it since they said this, nothing is written, and the retired lesson
    is returned.
    """
    why = objection_to_rule(rule)
    if why and not objection_to_rule(quote):  # what a person may say, a model may not make up
        raise ReflexionError(f"The lesson was not stored: {why}")
    source = f'A person said: "{entries.one_line("quote", quote)[:MAX_QUOTE_CHARS]}"'
    for old in memory.store.retired():
        if old.fields.get("source") == source and any(event.run == run for event in old.events):
            return old
    return memory.remember(rule, title, context, run=run, fields={"source": source})


def kept_line(lesson: Lesson, *, personal: bool = False) -> str:
    """Return the one line that tells the person what was kept, and how to undo it."""
    scope = "all your projects" if personal else "this project"
    return f'Kept as a rule for {scope}: "{lesson.rule}" To undo: reflexion retire {lesson.id}'
