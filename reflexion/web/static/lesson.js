// One lesson in full, and what a person can do to it.

import { api, serial } from "./api.js";
import { diff } from "./diff.js";
import { badge, count, facts, failed, h, link, pre, prose, refill, section, status, toast, when } from "./dom.js";
import { editDialog, retireDialog } from "./dialogs.js";

const OWN_PLACE = ["halt", "evidence", "trace", "heuristic", "guard", "fixes", "fails", "works", "source"];
const HISTORY = {
  seen: "Met",
  guessed: "Guessed by a model",
  proved: "Proved by a build",
  approved: "Approved",
  costly: "Marked costly",
  graduated: "Made binding",
  helped: "Helped",
  missed: "Given, but the mistake came back",
  refuted: "Refuted by a later build",
  retired: "Retired",
};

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
    const result = await api(`lessons/${target}/${action}`, body);
    toast(action === "edit" ? "Saved." : `Now ${result.status}: ${result.title}`, ...result.docs.slice(0, 4));
    location.hash = `#/lessons/${id}`; // it stays open even if it leaves the list
    await Promise.all([reload(), changed()]);
  }

  return {
    reload,
    open(next) {
      if (id !== (id = next)) reload();
    },
  };
}

function view(lesson, act) {
  const { fields, events } = lesson;
  const button = (label, ...request) => {
    const onclick = async ({ target }) => {
      if (target.ariaBusy) return;
      target.ariaBusy = "true";
      await act(...request).catch((error) => toast(error.message));
      target.ariaBusy = null;
    };
    return h("button", { onclick }, label);
  };
  const helped = events.filter((event) => event.name === "helped").length;
  const retired = lesson.status === "retired";
  const others = Object.entries(fields).filter(([label]) => !OWN_PLACE.includes(label));
  return [
    facts(
      status(lesson),
      lesson.kind,
      lesson.recurrence > 1 ? `met ${count(lesson.recurrence, "time")}` : "met once",
      helped && `helped ${count(helped, "time")}`,
    ),
    h("h1", prose(lesson.title)),
    h(
      ".actions",
      (lesson.status === "unproven" || retired || lesson.keeps_missing) &&
        button(retired ? "Bring back" : "Approve", lesson.id, "approve", {}),
      lesson.status === "proven" && button("Make binding", lesson.id, "approve", { graduate: true }),
      h("button", { onclick: () => editDialog(lesson, act) }, "Edit"),
      !retired && h("button", { onclick: () => retireDialog(lesson, act) }, "Retire"),
    ),
    warnings(lesson),
    lesson.conflicts.map((other) =>
      h(
        ".callout.bad",
        h("p", h("strong", "Conflict. "), "This lesson says the opposite: ", link("lessons", other.id, prose(other.rule))),
        h(
          ".actions",
          button("Keep this one", other.id, "retire", { by: lesson.id }),
          button("Keep the other", lesson.id, "retire", { by: other.id }),
        ),
      ),
    ),
    reflection({ ...fields, evidence: lesson.failure, trace: fields.trace ?? standingGuess(lesson)?.trace, guessed: !fields.trace }),
    command(fields),
    lesson.proof && proof(lesson.proof),
    lesson.guard &&
      section("Guard", h("p", "Stops a change that adds ", h("code", lesson.guard.pattern), " in ", h("code", lesson.guard.glob))),
    lesson.promoted && section("In the docs", lesson.promoted.length ? lesson.promoted.map(promotion) : h("p.soft", unpromoted(lesson))),
    related("Answered by", lesson.answered_by),
    related("Guesses on the way", lesson.began_as),
    others.map(([label, text]) => section(label, h("p", prose(text)))),
    fields.source && section("Source", h("blockquote", h("p", prose(fields.source)))),
    events.length && section("History", h("ol.history", events.map(moment))),
    h("p.place", `${lesson.place} · ${lesson.id}`),
  ];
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
  if (lesson.status === "proven" && !lesson.events.some((event) => event.name === "proved")) {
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

function moment({ at, name, note, run }) {
  const said = note.replace(/^(run|ref) [\w.-]+ ?| ref \w+$/g, "");
  const [, newer, reason] = said.match(/^superseded by (\w{8})(.*)/) ?? [];
  return h(
    "li",
    h("span.soft", when(at)),
    h("span", HISTORY[name] ?? name, run && [" in ", link("runs", run, `run ${run}`)],
      said && h("span.soft", " · ", newer ? ["superseded by ", link("lessons", newer, newer), reason] : prose(said))),
  );
}
