// One lesson in full, and what a person can do to it.

import { api, serial } from "./api.js";
import { actionButton } from "./clicks.js";
import { diff } from "./diff.js";
import { badge, count, facts, failed, h, link, pre, prose, refill, section, status, statusWord, toast, when } from "./dom.js";
import { editDialog, retireDialog } from "./dialogs.js";

const OWN_PLACE = ["halt", "evidence", "trace", "heuristic", "guard", "fixes", "fails", "works", "source"];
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
  incompatible: "Conflict reopened",
};
const MAX_DOC_LINES = 4;
const CITES_LESSON = /^(superseded by |with )(\w{8})(:.*)?$/;

export const isTrusted = ({ status }) => status === "proven" || status === "graduated";
export const saved = ({ redacted }) => (redacted ? "Saved, with a secret taken out." : "Saved.");

export function lessonPane(node, changed) {
  let id = "";
  let shown = "";

  const reload = serial(async () => {
    const lesson = id ? await api(`lessons/${id}`).catch((error) => ({ error: error.message })) : null;
    if (shown === (shown = JSON.stringify(lesson))) return;
    refill(node, lesson && (lesson.error ? failed(lesson.error) : view(lesson, act)));
  });

  /** Rejects with the server's refusal, which a dialog shows beside what the person typed. */
  async function act(target, action, body) {
    location.replace(`#/lessons/${id}`); // it stays open even if it leaves the list
    try {
      const result = await api(`lessons/${target}/${action}`, body);
      toast(news(action, body, result), ...result.docs.slice(0, MAX_DOC_LINES));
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
      lesson.kind,
      lesson.recurrence > 1 ? `met ${count(lesson.recurrence, "time")}` : "met once",
      helped && `helped ${count(helped, "time")}`,
    ),
    h("h1", prose(lesson.title)),
    actions(lesson, act),
    warnings(lesson),
    lesson.conflicts.map((other) => conflict(lesson, other, act)),
    reflection({ ...fields, evidence: lesson.failure, trace: fields.trace ?? standingGuess(lesson)?.trace, guessed: !fields.trace }),
    command(fields),
    lesson.proof && proof(lesson.proof),
    lesson.guard && guard(lesson),
    lesson.promoted && section("In the docs", lesson.promoted.length ? lesson.promoted.map(promotion) : h("p.soft", unpromoted(lesson))),
    related("Answered by", lesson.answered_by),
    related("Guesses on the way", lesson.began_as),
    lesson.compatible.length && section("No conflict with", lesson.compatible.map((other) => dismissed(lesson, other, act))),
    others.map(([label, text]) => section(label, h("p", prose(text)))),
    fields.source && section("Source", h("blockquote", h("p", prose(fields.source)))),
    events.length && section("History", h("ol.history", events.map(moment))),
    h("p.place", `${lesson.place} · ${lesson.id}`),
  ];
}

/** A verdict names the status that was shown, so that one from an outdated page changes nothing. */
function actions(lesson, act) {
  const { id, status: was } = lesson;
  const verdict = (label, action, body) => actionButton("button", label, () => act(id, action, { ...body, was }));
  const form = (label, open) => actionButton("button", label, () => open(lesson, act));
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

function conflict(lesson, other, act) {
  const button = (label, run) => actionButton("button", label, run, `${label} ${other.id}`);
  const keep = (winner, loser) => () => act(loser.id, "retire", { by: winner.id, was: loser.status });
  return h(
    ".callout.bad",
    h("p", h("strong", "Conflict. "), "This lesson says the opposite: ", link("lessons", other.id, prose(other.rule))),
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

function warnings(lesson) {
  const texts = [
    ...lesson.problems,
    lesson.keeps_missing && "The mistake came back on each of its last outings. Reword it, or approve it again.",
    lesson.missing_paths.length && `It cites files that are gone: ${lesson.missing_paths.join(", ")}`,
    lesson.status === "unproven" && !lesson.recallable && `This guess is not recalled: ${unrecalled(lesson)}.`,
  ];
  return texts.filter(Boolean).map((text) => h("p.callout", prose(text)));
}

function unrecalled({ dead_end, answered_by }) {
  if (dead_end) return "a later build contradicted it";
  return answered_by.length ? "a proven lesson answers it" : "newer guesses have taken its place";
}

function proof({ check, run, tests_intact, complete, diff: patch }) {
  return section(
    "Proof",
    h("p", "This change turned ", h("code", check), " green in ", link("runs", run, `run ${run}`),
      `, with the tests ${tests_intact ? "intact" : "changed"}.`, !complete && " The diff was cut or redacted."),
    diff(patch),
  );
}

function promotion({ file, binding, wording }) {
  return h("blockquote", facts(h("code", file), binding && "binding for agents"), h("p", prose(wording)));
}

function unpromoted(lesson) {
  if (lesson.status === "retired") return "No. A retired lesson is out of recall and the docs.";
  if (lesson.status === "unproven") return "No. A guess is never promoted.";
  if (lesson.rests_on_an_agent) return "Not yet. Only an agent's own builds speak for it. It gets there when you approve it, or when it has helped again and its proof is confirmed.";
  const has = (name) => lesson.events.some((event) => event.name === name);
  if (lesson.status === "proven" && !has("proved")) {
    if (has("demoted")) return "No. It gets there when a build proves it, or when you make it binding again.";
    return "Not yet. It gets there when a build proves it, when it is met three times, or when you make it binding.";
  }
  return prose("Not at present. It keeps missing, the block is full of stronger rules, or `reflexion promote` has yet to run.");
}

/** A personal or team lesson has no page here, and is labelled with its origin. */
export function lessonLine(lesson) {
  if (lesson.origin) return h("li", badge(lesson.origin, "plain"), h("span", prose(lesson.rule)));
  return h("li", status(lesson), link("lessons", lesson.id, prose(lesson.rule)));
}
const related = (title, lessons) => lessons.length && section(title, h("ul.linked", lessons.map(lessonLine)));

function moment({ at, name, remark, run }) {
  const [, lead, other, reason] = remark.match(CITES_LESSON) ?? [];
  return h(
    "li",
    h("span.soft", when(at)),
    h("span", HISTORY[name] ?? name, run && [" in ", link("runs", run, `run ${run}`)],
      remark && h("span.soft", " · ", other ? [lead, link("lessons", other, other), reason] : prose(remark))),
  );
}
