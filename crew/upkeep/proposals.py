"""A person's verdicts on a proposal, the same from the terminal and from the page."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from crew.upkeep import other_cures, verdicts
from crew.upkeep.verdicts import Decision
from memory_store.errors import ReflexionError
from memory_store.lesson import STATUS_WORDS, EventName, Lesson, plain_rule
from memory_store.memory import Memory, personal_memory
from memory_store.redact import without_random_tokens
from memory_store.storage import entries, worktrees
from memory_store.storage.inbox import MAX_SIGHTINGS, Inbox, Proposal
from memory_store.storage.local_state import LocalState
from memory_store.storage.personal import personal_store, store_holding
from memory_store.storage.store import Store

STATED = ("heard", "conversation", "review")  # people said these, so they go to the agents' file
# A lesson's Source is committed, so it holds nobody's words.
SOURCE_LINES = {
    "command": "A command that failed, and one that worked",
    "heard": "Stated in a conversation",
    "conversation": "Stated in a conversation",
    "review": "Stated in a review",
    "note": "An agent's note",
    "import": "An imported file",
}
SEEN: EventName = "seen"
Progress = Callable[[str], None]


class Kept(NamedTuple):
    """The lesson that a proposal became, or that it was merged into."""

    lesson: Lesson
    personal: bool


def waiting(store: Store) -> list[Proposal]:
    """Return the open proposals, the most often seen first, and the oldest among equals."""
    still_open = Inbox(store.project).waiting()
    still_open = [one for one in still_open if one.source != "worktree" or not store.find(one.id)]
    return sorted(still_open, key=lambda proposal: -proposal.count)


def names_proposal(store: Store, id: str) -> bool:
    """Whether the id means a proposal. Once that is settled, a lesson with its id comes first."""
    inbox = Inbox(store.project)
    if not store_holding(store, id).find(id):
        return inbox.find(id) is not None
    try:
        proposal = inbox.find(id)
    except ReflexionError:  # a broken inbox must not keep a person from their lessons
        return False
    return proposal is not None and proposal.state == "open" and proposal.source != "worktree"


def settle_each(
    store: Store, ids: Sequence[str], settle: Callable[[str], Decision]
) -> tuple[object, str]:
    """Return the verdicts as JSON and in words. Of several ids, one that is unknown stops all."""
    if len(ids) == 1:
        return settle(ids[0])
    for id in ids:
        if not names_proposal(store, id):
            store_holding(store, id).get(id)
    decisions = [settle(id) for id in dict.fromkeys(ids)]
    return [one.document for one in decisions], "\n".join(one.text for one in decisions)


def kept_as(store: Store, proposal: Proposal) -> Kept | None:
    for holder in (store, personal_store()):
        merged = (lesson for lesson in holder.lessons() if has_become(proposal, lesson))
        if lesson := holder.find(proposal.id) or next(merged, None):
            return Kept(lesson, personal=holder is not store)
    return None


def has_become(proposal: Proposal, lesson: Lesson) -> bool:
    """Whether the lesson is the proposal's own, or the one that it was merged into."""
    note = _merge_note(proposal)
    return lesson.id == proposal.id or any(event.note.endswith(note) for event in lesson.events)


def accept(
    store: Store,
    id: str,
    rule: str | None = None,
    *,
    graduate: bool = False,
    personal: bool = False,
    progress: Progress | None = None,
) -> Decision:
    """Make a trusted lesson of the proposal, in the words of `rule` if that is given."""
    with settling(store, id) as (inbox, proposal):
        if personal and not proposal.may_be_personal:
            raise ReflexionError("This holds only in this project, so it is no personal lesson.")
        if not proposal.is_a_lesson:
            return _carry_out(store, inbox, proposal, rule)
        earlier = kept_as(store, proposal)
        personal = personal or (proposal.personal and not earlier)
        if earlier:
            _require_same_choice(proposal, earlier, rule, personal)
            lesson = earlier.lesson
        else:
            if rule is not None:
                proposal = inbox.change(id, rule=rule)
            memory = (
                personal_memory(progress) if personal else Memory(store.project, progress=progress)
            )
            with memory:
                lesson = _write_lesson(memory, proposal)
            graduate = graduate or (proposal.source in STATED and not personal)
        replaced = _retire_replaced(store, inbox, proposal, lesson)
        # This comes last, so that after a crash the proposal still waits and its lesson is found.
        inbox.change(id, state="accepted")
        approved = verdicts.approve(store, lesson.id, graduate).document
    document = {
        **approved,
        "proposal": proposal.id,
        "merged": lesson.id != proposal.id,
        "replaced": [other.id for other in replaced],
    }
    lines = [_headline(document, again=earlier is not None)]
    lines += [f"Retired [{other.id}], which it replaces: {other.rule}" for other in replaced]
    if not document["merged"]:
        lines.append(f"To undo: reflexion retire {lesson.id}")
    return Decision(document, "\n".join([*lines, *approved["docs"]]))


def _carry_out(store: Store, inbox: Inbox, proposal: Proposal, rule: str | None) -> Decision:
    if proposal.state == "accepted":
        return Decision(_without_lesson(proposal, "accepted"), f"Already accepted: {proposal.rule}")
    proposal = proposal if rule is None else inbox.change(proposal.id, rule=rule)
    done = other_cures.carry_out(store.project, proposal)
    inbox.change(proposal.id, state="accepted")
    return Decision(_without_lesson(proposal, "accepted") | {"docs": [done]}, done)


def _without_lesson(proposal: Proposal, status: str) -> dict[str, Any]:
    title = entries.clean_title("", proposal.rule)
    unwritten = Lesson(proposal.id, "pattern", title, {"heuristic": proposal.rule})
    about = {"status": status, "docs": [], "personal": False, "proposal": proposal.id}
    return unwritten.summary() | about


def decline(store: Store, id: str) -> Decision:
    """Decline the proposal. If it has become a lesson of its own meanwhile, that is retired."""
    with settling(store, id) as (inbox, proposal):
        if kept := kept_as(store, proposal):
            inbox.change(id, state="accepted")
            if kept.lesson.id != proposal.id:
                raise ReflexionError(
                    f"[{proposal.id}] was accepted as a repeat of [{kept.lesson.id}]. "
                    f"To take that lesson out: reflexion retire {kept.lesson.id}"
                )
            return verdicts.retire(store, id, None, "")
        inbox.change(id, state="declined")
    document = _without_lesson(proposal, "retired")
    verb = "Already declined" if proposal.state == "declined" else "Declined"
    text = (
        f"{verb} [{proposal.id}] {document['title']}\n"
        f"It will not be proposed again. To accept it after all: reflexion approve {proposal.id}"
    )
    return Decision(document, text)


def reword(store: Store, id: str, rule: str) -> Proposal:
    with settling(store, id) as (inbox, proposal):
        _require_unaccepted(store, proposal)
        return inbox.change(id, rule=rule)


def reopen(store: Store, id: str) -> Proposal:
    """Have a declined proposal wait again."""
    with settling(store, id) as (inbox, proposal):
        _require_unaccepted(store, proposal)
        return inbox.change(id, state="open")


@contextmanager
def settling(store: Store, id: str) -> Iterator[tuple[Inbox, Proposal]]:
    """Yield the inbox and the proposal as it is now, to one verdict at a time.

    It may be entered again. The lessons' own lock will not do: sharing may load the embedder,
    and hooks would have to wait.
    """
    from filelock import FileLock

    inbox = Inbox(store.project)
    if not inbox.find(id) and store_holding(store, id).find(id):
        raise ReflexionError(f"{id} is a lesson and no proposal. Edit it in `reflexion ui`.")
    inbox.get(id)  # an unknown id creates no folder
    with FileLock(Path(LocalState(store.project).path).with_name("inbox.lock"), is_singleton=True):
        yield inbox, inbox.get(id)


def _write_lesson(memory: Memory, proposal: Proposal) -> Lesson:
    if proposal.source == "worktree":
        return worktrees.adopt(memory.store, proposal)
    fields = {"source": _source_line(proposal), **proposal.fields, "heuristic": proposal.rule}
    if proposal.source != "import":  # whose text is in the repository already
        fields = {label: without_random_tokens(text) for label, text in fields.items()}
    if proposal.source == "command":  # a merge would lose the form that the hooks look for
        return memory.store.add("pattern", "", fields, ["seen", "approved"], id=proposal.id)
    lesson = memory.remember(
        fields["heuristic"],
        proposal.title,
        origin="guess" if proposal.source == "note" else "person",
        fields=fields,
        id=proposal.id,
    )
    if lesson.id == proposal.id:  # so that colleagues have its count, though not the words
        repeats = proposal.count - 1 if proposal.source in STATED else 0
        return memory.store.record(lesson.id, *[SEEN] * min(repeats, MAX_SIGHTINGS))
    return memory.store.record(lesson.id, "approved", note=_merge_note(proposal))


def _retire_replaced(store: Store, inbox: Inbox, proposal: Proposal, by: Lesson) -> list[Lesson]:
    """Make it final that the proposal replaces them. Returns the lessons that were retired."""
    retired = []
    for id in proposal.replaces:
        holder = store_holding(store, id)
        old = holder.find(id)
        if old and old.id != by.id and old.status != "retired":
            retired.append(holder.record(id, "retired", note=f"superseded by {by.id}"))
        elif (local := inbox.find(id)) and local.state == "open":
            inbox.change(id, state="declined")
    return retired


def _merge_note(proposal: Proposal) -> str:
    return f"as proposal {proposal.id}"


def _source_line(proposal: Proposal) -> str:
    line = SOURCE_LINES[proposal.source]
    has_an_address = proposal.source == "review" and proposal.evidence
    return f"{line} ({proposal.evidence[0].where})" if has_an_address else line


def _require_same_choice(proposal: Proposal, kept: Kept, rule: str | None, personal: bool) -> None:
    """Refuse a second acceptance that asks for something else than the first one did."""
    wordings = {plain_rule(proposal.rule), plain_rule(kept.lesson.rule)}
    if rule is not None and plain_rule(entries.one_line("rule", rule)) not in wordings:
        raise _already_accepted(kept)
    if personal and not kept.personal:
        raise _already_accepted(kept)


def _require_unaccepted(store: Store, proposal: Proposal) -> None:
    if kept := kept_as(store, proposal):
        raise _already_accepted(kept)


def _already_accepted(kept: Kept) -> ReflexionError:
    whose = "your personal" if kept.personal else "this project's"
    return ReflexionError(
        f"The proposal is already accepted, as {whose} lesson [{kept.lesson.id}]. "
        "Edit or retire that lesson."
    )


def _headline(document: dict[str, Any], *, again: bool) -> str:
    noun = "personal lesson" if document["personal"] else "lesson"
    status = STATUS_WORDS.get(document["status"], document["status"])
    lesson = f"the {status} {noun} [{document['id']}]: {document['rule']}"
    if again:
        return f"Already accepted, as {lesson}"
    if document["merged"]:
        return f"Accepted. It was already known, and is merged into {lesson}"
    return f"Accepted as {lesson}"
