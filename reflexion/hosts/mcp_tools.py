"""The MCP tools: the memory's own, and those that tie a lesson to a conversation's builds.

What the agent reads of them is in `install/prompts.yaml`.
"""

import os
import time
from dataclasses import replace
from itertools import takewhile
from operator import itemgetter
from typing import Literal

from crew.learning.episodes import open_failures
from crew.learning.persons_words import IN_OWN_WORDS, has_a_copy, without_copies
from crew.learning.rule_checks import says_none
from crew.quotes import stands_in
from crew.toolkit import LessonTools, Record, Sentence, Text, noted
from memory_store.errors import ReflexionError
from memory_store.lesson import Kind, Lesson
from memory_store.logs.failure import strip_ansi
from memory_store.redact import redact, redact_for_sharing
from memory_store.root import in_main_checkout
from memory_store.service.rulebook import Selection
from memory_store.storage.inbox import Proposal
from reflexion.hosts import HOST_NAMES
from reflexion.hosts.hooks import stated
from reflexion.hosts.hooks.conversation import Conversation, names
from reflexion.hosts.hooks.settle import settled
from reflexion.hosts.hooks.telling import IN_VIEW

RECENT_SECONDS = 2 * 3600  # where the host does not say who calls, all recent conversations count
NOTHING_STORED = {"status": "none", "note": "No lesson is kept."}
TEACHES_NOTHING = "the agent found that the fix teaches nothing"
NOT_THEIR_WORDS = (
    "The quote is in no prompt that the user wrote in this conversation, outside what they quoted "
    "or pasted. If they did state the rule, call again with their exact words."
)
STILL_UNPROVEN = "It is unproven until a build or `reflexion approve` confirms it."
NEAREST = 3
COMPARE = (
    "If it repeats one of `nearest`, call again with that id as `same_as`. If it amends or "
    "replaces one, call again with the whole new rule and that id as `replaces`. Otherwise:"
)
TELL_THE_USER = "Tell the user in this one line, in their language:"


class AgentTools(LessonTools):
    caller: Conversation | None = None  # of the present call, if the host has said

    def remember(
        self,
        rule: Sentence,
        title: Sentence = "",
        context: Sentence = "",
        evidence: Text = "",
        quote: Sentence = "",
        personal: bool = False,
        same_as: Sentence = "",
        replaces: Sentence = "",
        guard: Sentence = "",
    ) -> Record:
        """Keep a rule that the person has stated in `quote`, or else a guess of the agent's."""
        _refuse_inside_a_run()
        if rule.strip() and says_none(rule):
            return NOTHING_STORED
        caller = stated.caller_of(quote, self._recent()) if quote.strip() else None
        logs = self._recent() if self.caller else filter(None, [caller])
        sentences = (stated.persons_sentence(log, quote) for log in logs)
        if caller and (said := next(filter(None, sentences), "")):
            from crew.learning.guards import offered_guard
            from crew.learning.stated_rules import heard

            draft = heard(rule, said, _named(caller))
            fields = {"context": context, "guard": guard and offered_guard(self._project, guard)}
            draft = replace(draft, title=title, fields=fields, personal=personal)
            return self._keep(caller, quote, draft, same_as, replaces)
        if personal or replaces:
            raise ReflexionError(f"This needs the user's words as `quote`. {NOT_THEIR_WORDS}")
        if not quote.strip() and self._source_of(evidence):
            return self._guess("pattern", rule, evidence, {"context": context}, title)
        answer = super().remember(rule, title, context, evidence)
        if quote.strip() and answer["status"] == "unproven":
            answer["note"] = f"{NOT_THEIR_WORDS} {answer['note']}"
        return answer

    def reflect(
        self,
        evidence: Text,
        trace: Sentence,
        heuristic: Sentence,
        category: Literal["syntax", "logic", "hallucination"] = "logic",
    ) -> Record:
        """Record a diagnosis after failed builds. "none" stores nothing."""
        if heuristic.strip() and says_none(heuristic):
            self._excuse()
            return NOTHING_STORED
        if not (evidence.strip() and trace.strip()):
            raise ReflexionError("A reflection needs an error line as evidence, and a trace.")
        return self._guess("anti-pattern", heuristic, evidence, {"trace": f"{category}: {trace}"})

    def confirm(self, build: Sentence = "", heuristic: Sentence = "") -> Record:
        """Keep or correct the wording of the lesson that a pass has proven."""
        from crew.writer.promote import refresh_docs

        _refuse_inside_a_run()
        if heuristic:
            self._check_shared_rule(heuristic)
        conversation, green_id = self._latest_fix(build)
        with settled(conversation):
            verdict = conversation.about("verdict", green_id) or {}
            if verdict["why"]:
                return {"status": "unproven", "note": verdict["why"]}
            if conversation.about("confirmed", green_id):
                raise ReflexionError(
                    "The wording is settled already. A person can edit the lesson."
                )
            lesson = self._worded(conversation, verdict, heuristic)
            conversation.add("confirmed", build=green_id)
            refresh_docs(self._memory.store)
        if not lesson:
            return NOTHING_STORED
        if lesson.status == "retired":
            return noted(lesson, "")
        return lesson.summary()

    def report_outcome(self, id: Sentence, outcome: Literal["helped", "missed"]) -> Record:
        """Note the agent's own word on a lesson, once in a conversation. It moves no status."""
        _refuse_inside_a_run()
        latest = next(iter(self._recent()), None)
        builds = latest.builds() if latest else []
        if outcome == "helped" and builds and not builds[-1].ok:
            raise ReflexionError("The last build failed. Report once it passes.")
        run = latest.run if latest else self._run
        store = self._memory.store
        if unfiled := self._memory.unfiled_lesson(id):  # whose history is kept elsewhere
            return {**unfiled.summary(), "recorded": False}
        with store.locked():
            lesson = store.get(id)
            new = all(event.run != run or event.name != "reported" for event in lesson.events)
            if new:
                lesson = store.record(lesson.id, "reported", run=run, note=outcome)
        return {**lesson.summary(), "recorded": new}

    def _where(self) -> str:
        return _named(self.caller) if self.caller else super()._where()

    def _standing_rules(self, rules: Selection, wanted: bool | None) -> Record:
        for conversation in self._recent()[:1]:  # what the hooks have said is not said again
            self._rules_given |= conversation.given(*IN_VIEW)
        return super()._standing_rules(rules, wanted)

    def _excuse(self) -> None:
        """Note that the latest halt holds no lesson, so that its pass asks for none."""
        for conversation in self._recent():
            if halts := [one for one in conversation.all("gave") if one["on"] == "halt"]:
                conversation.add("excused", build=halts[-1]["build"])
                return

    def _keep(
        self, caller: Conversation, quote: str, draft: Proposal, same_as: str, replaces: str
    ) -> Record:
        """Keep a rule that the person has stated in this conversation."""
        from crew.learning.stated_rules import keep, kept_line

        lesson = keep(self._memory, draft, same_as=same_as, replaces=replaces)
        if lesson.status == "retired":
            return noted(lesson, "")
        line = kept_line(lesson, personal=draft.personal, replaces=replaces)
        stated.note_kept(caller, quote, line, lesson.id)
        is_settled = same_as or replaces or lesson.trusted
        nearest = [] if is_settled else self._nearest(lesson)
        advice = f"{COMPARE} {TELL_THE_USER}" if nearest else TELL_THE_USER
        return {**lesson.summary(), "nearest": nearest, "note": f"{advice}\n{line}"}

    def _nearest(self, lesson: Lesson) -> list[Record]:
        hits = self._memory.recall(lesson.rule, NEAREST + 1, far=True, team=False)
        others = [hit.lesson for hit in hits if hit.lesson.active and hit.lesson.id != lesson.id]
        return [{"id": other.id, "rule": other.rule} for other in others[:NEAREST]]

    def _worded(self, conversation: Conversation, verdict: Record, heuristic: str) -> Lesson | None:
        """Return the lesson of a pass, in the agent's new words if it gives any, or else None."""
        from reflexion.hosts.hooks.prove_pass import prove_wording

        store = self._memory.store
        lesson = store.get(verdict["lesson"]) if verdict["lesson"] else None
        if not heuristic:
            if not lesson:
                raise ReflexionError("No reflection describes the last fix. Give a `heuristic`.")
            return lesson
        # An older lesson's wording is not this agent's to change.
        if lesson and any(event.run != conversation.run for event in lesson.events):
            lesson = None
        if says_none(heuristic):
            if lesson:  # the pass has proven the reflection already
                store.record(lesson.id, "retired", run=conversation.run, note=TEACHES_NOTHING)
            return None
        if lesson:
            return store.update(
                lesson.id, title="", fields={"heuristic": redact_for_sharing(heuristic)}
            )
        green = conversation.build(verdict["build"])
        return prove_wording(conversation, self._memory, green, heuristic)

    def _guess(
        self, kind: Kind, rule: str, evidence: str, fields: dict[str, str], title: str = ""
    ) -> Record:
        """Store a guess, tied to the failure that it quotes if the hooks have seen any."""
        from memory_store.memory import evidence_of

        _refuse_inside_a_run()
        self._check_shared_rule(rule)
        source, prompts = self._source_of(evidence), self._prompts()
        fields = {label: without_copies(text, prompts) for label, text in fields.items()}
        if not source:  # no hook has seen that a program printed it
            lines = evidence_of(evidence).splitlines()
            evidence = "\n".join(without_copies(line, prompts) for line in lines)

        def store(run: str) -> Lesson:
            name = without_copies(title, prompts)
            return self._memory.remember(
                rule, name, failure=evidence, kind=kind, origin="guess", run=run, fields=fields
            )

        if not source:
            return noted(store(self._run), STILL_UNPROVEN)
        from crew.learning.proving import context_of
        from reflexion.hosts.hooks.prove_pass import halt_summary

        conversation, failure = source
        fields["halt"] = halt_summary(conversation, failure["command"])
        fields["context"] = fields.get("context") or context_of([], failure["command"])
        with settled(conversation):
            lesson = store(conversation.run)
            if failure["id"] not in [red.id for red in open_failures(conversation.builds())]:
                return noted(lesson, STILL_UNPROVEN)
            conversation.add(
                "reflection", build=failure["id"], lesson=lesson.id, heuristic=redact(rule)
            )
        return noted(lesson, "Now act on it, and run the same build again.")

    def _prompts(self) -> list[str]:
        return [prompt["text"] for one in self._recent() for prompt in one.all("prompt")]

    def _check_shared_rule(self, rule: str) -> None:
        if has_a_copy(rule, self._prompts()):
            raise ReflexionError(f"The lesson was not stored: {IN_OWN_WORDS}")

    def _source_of(self, evidence: str) -> tuple[Conversation, Record] | None:
        """Return the latest failure that the evidence comes from, or None if none was seen."""
        seen = [
            (failure["at"], conversation, failure)
            for conversation in self._recent()
            for failure in conversation.all("red", "failure")
        ]
        if not (seen and evidence.strip()):
            return None
        text = redact(strip_ansi(evidence)).replace(f"{self._project}/", "")
        lines = [line.removeprefix("> ") for line in text.splitlines() if line.strip(" `")]
        seen.sort(key=itemgetter(0), reverse=True)
        for _, conversation, failure in seen:
            if lines and all(stands_in(line, failure["log"]) for line in lines):
                return conversation, failure
        _, _, latest = seen[0]
        raise ReflexionError(
            "The evidence is in no failure that was seen. Copy one line exactly, such as:\n"
            + "\n".join(f"> {line}" for line in latest["errors"])
        )

    def _latest_fix(self, build_id: str) -> tuple[Conversation, str]:
        """Return the latest pass that the agent was asked about, with its conversation."""
        asked = [
            (green["at"], conversation, green["id"])
            for conversation in self._recent()
            for green in conversation.all("green")
            if green["asked"] and build_id in ("", green["id"])
        ]
        if not asked:
            raise ReflexionError("No such build has gone from failing to passing. Use `remember`.")
        _, conversation, green_id = max(asked, key=itemgetter(0))
        return conversation, green_id

    def _recent(self) -> list[Conversation]:
        if self.caller:  # which may have had its prompt before it entered a worktree
            self.caller.reload()
            main = in_main_checkout(self.caller.project)
            return [self.caller, *([Conversation(main, self.caller.name)] if main else [])]
        found = (Conversation(str(self._project), name) for name in names(str(self._project)))
        since = time.time() - RECENT_SECONDS
        return list(takewhile(lambda one: os.path.getmtime(one.path) > since, found))


def _named(conversation: Conversation) -> str:
    return f"{HOST_NAMES[conversation.host]}, conversation {conversation.run}"


def _refuse_inside_a_run() -> None:
    if os.environ.get("REFLEXION_IN_RUN"):
        raise ReflexionError("The crew that started you keeps the memory in this run.")
