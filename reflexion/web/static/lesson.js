// One lesson in full, and what a person can do to it.

import { api, serial } from "./api.js";
import { actionButton } from "./clicks.js";
import { diff } from "./diff.js";
import { badge, count, facts, failed, h, link, pre, prose, refill, section, status, statusWord, toast, when } from "./dom.js";
import { editDialog, retireDialog } from "./dialogs.js";

const OWN_PLACE = ["halt", "evidence", "trace", "heuristic", "guard", "fixes", "fails", "works", "source", "said"];
const HISTORY = {
  seen: "Met",
  guessed: "Guessed by a model",
  proved: "Proved by a build",
  unconfirmed: "Its proof was not tried in a copy",
  confirmed: "Its proof held in a copy",
  approved: "Approved",
  costly: "Marked costly",
  graduated: "Made binding",
  helped: "Helped",
  missed: "Given, but the mistake came back",
  refuted: "Refuted by a later build",
  retired: "Retired",
  restored: "Brought back",
  unapproved: "Approval withdrawn",
  demoted: "No longer binding",
  compatible: "Conflict dismissed",
  incompatible: "Marked as in conflict",
};
const MAX_DOC_LINES = 4;
const CITES_LESSON = /^(superseded by |with )(\w{8})(:.*)?$/;

export const isTrusted = ({ status }) => status === "proven" || status === "graduated";
export const docNews = ({ docs }) => docs.slice(0, MAX_DOC_LINES);
export const saved = ({ redacted }) => (redacted ? "Saved, with a secret taken out." : "Saved.");

export function lessonPane(node, changed) {
  let id = "";
  let shown = "";

  const reload = serial(async () => {
    const asked = id;
    const lesson = id ? await api(`lessons/${id}`).catch((error) => ({ error: error.message })) : null;
    const isRenamed = lesson?.id && lesson.id !== asked;
    if (isRenamed && location.hash === `#/lessons/${asked}`) keepOpen(lesson.id);
    if (shown === (shown = JSON.stringify(lesson))) return;
    refill(node, lesson && (lesson.error ? failed(lesson.error) : view(lesson, act)));
  });

  /** Rejects with the server's refusal, which a dialog shows beside what the person typed. */
  async function act(target, action, body) {
    keepOpen(id);
    try {
      const result = await api(`lessons/${target}/${action}`, body);
      toast(news(action, body, result), ...docNews(result));
    } finally {
      await reload();
      changed();
    }
  }

  return {
    reload,
    open(next) {
      if (id !== (id = next)) reload();
    },
  };
}

/** Put the lesson in the address, so that it stays open even if it leaves the list. */
const keepOpen = (id) => location.replace(`#/lessons/${id}`);

function news(action, body, result) {
  if (action === "edit") return saved(result);
  if (action === "pair") return body.compatible ? "Both lessons hold." : "The conflict is open again.";
  const now = `Now ${result.dead_end ? "a dead end" : statusWord(result)}: ${result.title}`;
  return result.redacted ? `A secret was taken out of the reason. ${now}` : now;
}

function view(lesson, act) {
  const { fields, events } = lesson;
  const helped = events.filter((event) => event.name === "helped").length;
  const others = Object.entries(fields).filter(([label]) => !OWN_PLACE.includes(label));
  return [
    facts(
      status(lesson),
      lesson.origin || lesson.kind,
      lesson.recurrence > 1 ? `met ${count(lesson.recurrence, "time")}` : "met once",
      helped && `helped ${count(helped, "time")}`,
    ),
    h("h1", prose(lesson.title)),
    lesson.origin === "local" ? waiting(lesson) : actions(lesson, act),
    warnings(lesson),
    lesson.conflicts.map((other) => conflict(lesson, other, act)),
    reflection({ ...fields, evidence: lesson.failure, trace: fields.trace ?? standingGuess(lesson)?.trace, guessed: !fields.trace }),
    command(fields),
    lesson.proof && proof(lesson.proof, lesson.logs),
    lesson.guard && guard(lesson),
    lesson.docs && section("In the docs", lesson.docs.length ? lesson.docs.map(inDoc) : h("p.soft", unpromoted(lesson))),
    lesson.origin === "personal" && section("In the docs", h("p.soft", "No. A personal lesson holds in all your projects, and stays out of their files.")),
    related("Answered by", lesson.answered_by),
    related("Guesses on the way", lesson.began_as),
    lesson.compatible.length && section("No conflict with", lesson.compatible.map((other) => dismissed(lesson, other, act))),
    others.map(([label, text]) => section(label, h("p", prose(text)))),
    fields.source && section("Source", h("blockquote", h("p", prose(fields.source)))),
    lesson.proposals.map((proposal) => sightings(proposal, "Evidence, on this machine only")),
    events.length && section("History", h("ol.history", events.map((event) => moment(event, lesson.logs)))),
    h("p.place", `${lesson.place} · ${lesson.id}`),
  ];
}

/** A verdict names the status that was shown, so that one from an outdated page changes nothing. */
function actions(lesson, act) {
  const { id, status: was } = lesson;
  const verdict = (label, action, body) => actionButton("button", label, () => act(id, action, { ...body, was }));
  const form = (label, open) =>
    actionButton("button", label, () => {
      keepOpen(id);
      open(lesson, act);
    });
  return h(
    ".actions",
    (was === "unproven" || (isTrusted(lesson) && (lesson.keeps_missing || lesson.rests_on_an_agent))) && verdict("Approve", "approve"),
    form("Edit", editDialog),
    was === "retired" ? verdict("Bring back", "restore") : form("Retire", retireDialog),
    was === "proven" && verdict("Make binding", "approve", { graduate: true }),
    was === "graduated" && verdict("Stop binding", "demote"),
    was === "proven" && lesson.is_guess && verdict("Withdraw approval", "unapprove"),
  );
}

/** A local lesson is settled in the inbox. One that is not there belongs to the clone's first checkout. */
function waiting({ id, proposals }) {
  const place = proposals.length ? link("inbox", id, "Accept, edit or decline it in the inbox.") : "It is on file in this clone's first checkout.";
  return h("p.callout.plain", "Only agents on this machine get this lesson. ", place);
}

function conflict(lesson, other, act) {
  const button = (label, run) => actionButton("button", label, run, `${label} ${other.id}`);
  const keep = (winner, loser) => () => act(loser.id, "retire", { by: winner.id, was: loser.status });
  return h(
    ".callout.bad",
    h("p", h("strong", "Conflict. "), "Another lesson says the opposite:"),
    h("ul.linked", lessonLine(other)),
    h(
      ".actions",
      button("Keep this one", keep(lesson, other)),
      button("Keep the other", keep(other, lesson)),
      button("Not a conflict", () => act(lesson.id, "pair", { other: other.id, compatible: true })),
    ),
  );
}

function dismissed(lesson, other, act) {
  const reopen = () => act(lesson.id, "pair", { other: other.id, compatible: false });
  return [h("ul.linked", lessonLine(other)), h(".actions", actionButton("button", "Reopen the conflict", reopen, other.id))];
}

function guard(lesson) {
  const what = lesson.guard.command ? ["the command ", prose(lesson.guard.command)] : ["a change that adds ", h("code", lesson.guard.pattern), " in ", h("code", lesson.guard.glob)];
  if (isTrusted(lesson)) return section("Guard", h("p", "Stops ", what));
  return section("Guard", h("p.soft", badge("off", "plain"), ` While the lesson is ${lesson.status}, nothing checks for `, what));
}

/** A proven lesson has no trace of its own: that is in the reflection which led to it. */
const standingGuess = (lesson) => lesson.began_as.findLast((guess) => !guess.dead_end);

export function reflection({ halt, evidence, trace, heuristic, guessed }) {
  const [, category, cause] = trace?.match(/^(?:(logic|syntax|hallucination): )?(.*)/s) ?? [];
  const tags = [category, guessed && "guessed before the fix"].filter(Boolean);
  const step = (name, ...body) => h(`.${name.toLowerCase()}`, h("dt", name), h("dd", body));
  return h(
    "dl.reflection",
    (halt || evidence) && step("Halt", halt && h("p", prose(halt)), evidence && pre(evidence, "error")),
    trace && step("Trace", h("p", prose(cause), tags.map((tag) => [" ", badge(tag, "plain")]))),
    step("Heuristic", h("p", prose(heuristic))),
  );
}

/** The form of a command that fails, and the command that worked in its place. */
export function command({ fails, works }) {
  const step = (name, text) => text && h(`.${name.toLowerCase()}`, h("dt", name), h("dd", h("p", prose(text))));
  return (fails || works) && section("Command", h("dl.reflection", step("Fails", fails), step("Works", works)));
}

/** Where a proposal was seen, with links to the logs that this machine still has. */
export function sightings({ source, evidence, logs }, title) {
  const quoted = (quote) => quote && (source === "command" ? pre(quote) : h("p.quote", quote));
  const links = Object.keys(logs).map((id, at) => [at ? ", " : "See ", logLink(id, logs)]);
  return evidence.length && section(title, evidence.map(({ where, quote }) => h("blockquote", facts(where), quoted(quote))), links.length && h("p", links));
}

const logLink = (id, logs) => link("runs", id, `${logs[id]} ${id}`);
const inLog = (id, logs) => Object.hasOwn(logs, id) && [" in ", logLink(id, logs)];

function warnings(lesson) {
  const texts = [
    ...lesson.problems,
    lesson.keeps_missing && "The mistake came back on each of its last outings. Reword it, or approve it again.",
    lesson.is_hidden && "Agents on this machine do not get it: a rule in the inbox replaces it, or its failing command has worked here.",
    lesson.missing_paths.length && `It cites files that are gone: ${lesson.missing_paths.join(", ")}`,
    lesson.status === "unproven" && !lesson.recallable && `This guess is not recalled: ${unrecalled(lesson)}.`,
  ];
  return texts.filter(Boolean).map((text) => h("p.callout", prose(text)));
}

function unrecalled({ dead_end, answered_by }) {
  if (dead_end) return "a later build contradicted it";
  return answered_by.length ? "a proven lesson answers it" : "newer guesses have taken its place";
}

function proof({ check, run, tests_intact, complete, diff: patch }, logs) {
  return section(
    "Proof",
    h("p", "This change turned ", h("code", check), " green", inLog(run, logs),
      `, with the tests ${tests_intact ? "intact" : "changed"}.`, !complete && " The diff was cut or redacted."),
    diff(patch),
  );
}

function inDoc({ file, binding, wording, why_not }) {
  if (why_not) return h("p.soft", "Not in ", h("code", file), ": ", prose(why_not));
  return h("blockquote", facts(h("code", file), binding && "binding for agents"), h("p", prose(wording)));
}

function unpromoted(lesson) {
  if (lesson.status === "retired") return "No. A retired lesson is out of recall and the docs.";
  if (lesson.status === "unproven") return "No. A guess is never promoted.";
  if (lesson.rests_on_an_agent) return "Not yet. Only an agent's own builds speak for it. It gets there when you approve it, or when it has helped again and its proof is confirmed.";
  if (lesson.keeps_missing) return "Not while the mistake keeps coming back.";
  if (lesson.events.some((event) => event.name === "demoted")) return "No. It gets there when a build proves it, or when you make it binding again.";
  return "Not yet. It gets there when a build proves it, when it is met three times, or when you make it binding.";
}

/** A team's lesson has no page here. One that is not the project's is labelled with its origin. */
export function lessonLine(lesson) {
  const label = lesson.origin ? badge(lesson.origin, "plain") : status(lesson);
  return h("li", label, lesson.origin?.startsWith("team") ? h("span", prose(lesson.rule)) : link("lessons", lesson.id, prose(lesson.rule)));
}
const related = (title, lessons) => lessons.length && section(title, h("ul.linked", lessons.map(lessonLine)));

function moment({ at, name, remark, run }, logs) {
  const [, lead, other, reason] = remark.match(CITES_LESSON) ?? [];
  return h(
    "li",
    h("span.soft", when(at)),
    h("span", HISTORY[name] ?? name, inLog(run, logs),
      remark && h("span.soft", " · ", other ? [lead, link("lessons", other, other), reason] : prose(remark))),
  );
}
