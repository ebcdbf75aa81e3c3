// What each record of a conversation in a host looks like on its timeline.

import { count, fold, h, link, pre, prose, when } from "./dom.js";
import { lessonLine } from "./lesson.js";
import { check, describe, finding, marked, p, stoppedCommand, unseen } from "./timeline.js";

const LESSONS_SHOWN = 5; // more are folded away
// By the occasion on which the agent was told something: a tone and a heading.
const OCCASIONS = {
  start: ["memory", "Given at the start"],
  prompt: ["memory", "Recalled by the prompt"],
  error: ["memory", "Recalled by the error"],
  file: ["memory", "Given on touching a file"],
  stop: ["warn", "Sent back before it finished"],
  edit: ["warn", "Stopped by a guard"],
  halt: ["warn", "Halt"],
  green: ["plain", "Asked what the fix teaches"],
};
const minor = (...text) => ["plain", "", p(...text)];
const files = (names) => names.flatMap((name) => [" ", h("code", name)]);
const ENDINGS = { true: ", which worked.", false: ", which failed." };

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
  followed: (e) => minor("Next it ran ", h("code", e.command), ENDINGS[e.ok]),
  corrected: (e) => ["good", "Command corrected", p(h("code", e.command))],
  called: (e) => minor("The agent used the memory's ", h("code", e.tool), " tool."),
  forked: (e) => minor("Forked from ", link("runs", e.original, "an earlier conversation"), "."),
  gate: (e) => e.findings?.length && ["warn", count(e.findings.length, "finding"), e.findings.map(finding)],
  reviewed: (e) => minor(`The reviewer read the work against ${count(e.rules, "rule")}.`),
  finding: (e) => [e.fixed ? "good" : "warn", e.fixed ? "Finding fixed" : "Finding left as it was", p(h("code", `${e.path}:${e.line}`), " ", e.rule)],
  told: (e) => ["warn", "You were told", p(e.text)],
  excused: () => minor("The agent found no mistake of its own."),
  passed: () => ["good", "Build passed"],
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
    if (event.event !== "versions") before = event;
    const checks = event.event === "gate" && Array.isArray(event.checks) ? event.checks.map(check) : [];
    const steps = isEcho ? [] : [...checks, describe(STEPS, event)].filter(Boolean);
    return event.subagent ? steps.map(ofSubagent) : steps;
  }
  return { of, clock: when };
}

const ofSubagent = ([tone, heading, body]) => [tone, heading && `Subagent: ${heading}`, body];

function lessons(given) {
  const list = () => h("ul.linked", given.map(lessonLine));
  return given.length > LESSONS_SHOWN ? fold(count(given.length, "lesson"), list) : given.length && list();
}

function gave({ on, text, lessons: given, command, by_guard: byGuard }) {
  const told = fold("What the agent was told", () => pre(text));
  if (on === "command") return ["warn", stoppedCommand(byGuard), [command && p(h("code", command)), lessons(given), told]];
  const [tone, heading] = Object.hasOwn(OCCASIONS, on) ? OCCASIONS[on] : ["memory", `Given on “${on}”`];
  return text && [tone, heading, [lessons(given), told]];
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
