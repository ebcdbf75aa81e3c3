// What each record of a conversation in a host looks like on its timeline.

import { count, fold, h, link, pre, prose, when } from "./dom.js";
import { lessonLine } from "./lesson.js";
import { describe, marked, p } from "./timeline.js";

const LESSONS_SHOWN = 5; // more are folded away
// By the occasion on which the agent was told something: a tone and a heading.
const OCCASIONS = {
  start: ["memory", "Given at the start"],
  prompt: ["memory", "Recalled by the prompt"],
  error: ["memory", "Recalled by the error"],
  file: ["memory", "Given on touching a file"],
  stop: ["memory", "Asked to check its changes"],
  edit: ["warn", "Stopped by a guard"],
  command: ["warn", "Stopped before a wrong command"],
  halt: ["warn", "Halt"],
  green: ["plain", "Asked what the fix teaches"],
};
const minor = (...text) => ["plain", "", p(...text)];
const files = (names) => names.flatMap((name) => [" ", h("code", name)]);
const unseen = () => null;

const STEPS = {
  prompt: (e) => ["plain", "You wrote", h("blockquote.quote", p(e.text))],
  gave,
  kept: (e) => ["memory", "Kept your rule", p(e.text)],
  cleared: () => minor("The host cleared the agent's context."),
  edited: (e) => (e.files.length ? minor("Editing", files(e.files)) : minor("Editing a file")),
  changed: (e) => minor("Changed", files(e.files)),
  checked: () => minor("The agent finished its check."),
  failure: (e) => ["plain", "A command failed", failure(e)],
  ran: (e) => minor("Ran ", h("code", e.command), e.ok === false && " (failed)"),
  proposed: (e) => ["memory", "Proposed for the inbox", p(link("inbox", e.proposal, prose(e.rule)))],
  red: (e) => ["bad", "Build failed", failure(e)],
  green: (e) => ["good", "Build passed", e.closes.length && h("p.soft", `After ${count(e.closes.length, "failed build")}.`)],
  reflection: (e) => ["warn", "Reflection", p(link("lessons", e.lesson, prose(e.heuristic)))],
  refuted: (e) => ["warn", "Dead end", lessons(e.lessons)],
  verdict,
  confirmed: () => minor("The agent answered about the lesson's wording."),
  trouble: (e) => ["bad", "A hook failed", p(`At ${e.on}: ${e.text}`)],
  snapshot: unseen,
  asked: (e) => ["warn", "Left to you", p(e.text)],
  quoting: unseen,
  versions: unseen,
};

/** The steps of one conversation, in the shape that `timeline` takes. */
export function conversationSteps() {
  let before = {};
  function of(event) {
    const isEcho = event.event === "changed" && before.event === "edited"; // the hooks before and after one edit
    before = event;
    return isEcho ? [] : [describe(STEPS, event)];
  }
  return { of, clock: when };
}

function lessons(given) {
  const list = () => h("ul.linked", given.map(lessonLine));
  return given.length > LESSONS_SHOWN ? fold(count(given.length, "lesson"), list) : given.length && list();
}

function gave({ on, text, lessons: given }) {
  const [tone, heading] = Object.hasOwn(OCCASIONS, on) ? OCCASIONS[on] : ["memory", `Given on “${on}”`];
  return text && [tone, heading, [lessons(given), fold("What the agent was told", () => pre(text))]];
}

function failure({ command, errors, log }) {
  return [
    command && p(h("code", command)),
    errors.length && pre(errors.join("\n"), "error"),
    fold("The log, as far as the hook kept it", () => pre(marked(log, errors.slice(0, 1)))),
  ];
}

function verdict({ why, lessons: proven, judged }) {
  const outcomes = judged.map((lesson) => p(link("lessons", lesson.id, prose(lesson.rule)), ` This lesson ${lesson.outcome}.`));
  if (proven.length) return ["memory", "Learned", [lessons(proven), outcomes]];
  if (why) return ["warn", "Nothing was proven", [p(why), outcomes]];
  return outcomes.length && ["plain", "", outcomes];
}
