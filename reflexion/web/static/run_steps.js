// What each event of a run looks like on its timeline.

import { api } from "./api.js";
import { modelCalls, roleName } from "./calls.js";
import { diff } from "./diff.js";
import { count, duration, fold, h, link, pre, prose } from "./dom.js";
import { lessonLine, reflection } from "./lesson.js";
import { price } from "./spending.js";
import { check, describe, finding, marked, p, stoppedCommand, unseen } from "./timeline.js";

const UNSOLVED = { interrupted: "Interrupted", error: "Ended by an error" };

const STEPS = {
  started: (e) => ["plain", "Started", [
    e.continues && p("It continues ", link("runs", e.continues, `run ${e.continues}`), "."),
    p("The check is ", h("code", e.check), ` (from ${e.check_source}).`),
    h("p.soft", Object.entries(e.models).map(([role, name]) => `${roleName(role)}: ${name}`).join(" · ")),
    fold("The task in full", () => pre(e.task)),
  ]],
  noted: (e) => ["plain", "", p(e.text)],
  recalled: (e) => e.lessons.length
    ? ["memory", `Recalled by ${e.by === "guard" ? "a" : "the"} ${e.by}`, h("ul.linked", e.lessons.map(lessonLine))]
    : ["plain", "", p("No lesson applies.")],
  planned: (e) => e.steps.length && ["plain", "Plan", h("ol", e.steps.map((step) => h("li", prose(step))))],
  edited: (e) => (e.diff ? ["plain", `Attempt ${e.attempt}`, diff(e.diff)] : ["plain", "", p("No file changed.")]),
  refused: (e) => ["warn", "Refused", p(e.reason)],
  guarded: (e) => ["warn", "Stopped by a guard", e.findings.map(finding)],
  stopped: (e) => ["warn", stoppedCommand(e.by_guard), [p(h("code", e.command)), p(e.rule)]],
  gated: check,
  reviewed: (e) => [e.findings.length ? "warn" : "good", `Review: ${e.findings.length ? count(e.findings.length, "finding") : "no finding"}`, [
    e.findings.map(finding),
    [`The reviewer read ${count(e.rules, "rule")}.`, ...e.notes].map((note) => h("p.soft", prose(note))),
  ]],
  built,
  retested: (e) => [e.ok ? "good" : "warn", `With the tests as they were: ${e.ok ? "passed" : "failed"}`, [
    p(`Changed: ${e.changed.join(", ")}`),
    e.objection && p(e.objection),
  ]],
  waiting: unseen,
  decided: (e) => ["warn", "Decision", [p(e.needs), p(e.answer ? `You answered: ${e.answer}` : "It was left open.")]],
  reflected: (e) => ["warn", e.replan ? "Reflection, and a new plan" : "Reflection", [
    reflection(e),
    e.lesson && p(link("lessons", e.lesson, "Open the lesson")),
  ]],
  searched: (e) => ["plain", `Searched ${e.source}`, [
    e.queries.map((query) => p(h("code", query))),
    fold(count(e.results.length, "result"), () => pre(e.results.join("\n"))),
  ]],
  critiqued: (e) => ["plain", e.round ? `Research, round ${e.round}` : "Research draft", [
    p(`It cites ${count(e.citations, "source")}. Missing: ${e.missing || "nothing"}`),
    e.superfluous && p(`To cut: ${e.superfluous}`),
  ]],
  refuted: (e) => ["warn", "Dead end", p(e.heuristic)],
  learned: (e) => ["memory", "Learned", [p(link("lessons", e.lesson, prose(e.rule))), e.guard && p(`Guard: ${e.guard}`)]],
  judged: (e) => ["plain", "", p(link("lessons", e.lesson, "A lesson that was given"), ` ${e.outcome}.`)],
  promoted: (e) => ["memory", "Docs updated", e.messages.map((message) => p(message))],
  finished,
};

/** The steps of one run, in the shape that `timeline` takes. */
export function runSteps(run) {
  const calls = modelCalls();
  const kinds = { ...STEPS, asking: calls.asking, answered: calls.answered, used: calls.used };
  let start;
  return {
    of: (event) => [event.event === "finished" && calls.end(), describe(kinds, event, run)],
    afterKill: calls.end,
    doing: calls.doing,
    clock(at) {
      start ??= new Date(at);
      const seconds = (new Date(at) - start) / 1000;
      return seconds >= 0 && h("time", `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`);
    },
  };
}

function built({ number, ok, errors, seconds, command, counts, known = [] }, run) {
  const name = number ? `Build ${number}` : "Baseline";
  const details = [
    command && p("The agent's own command: ", h("code", command)),
    fold([`Log · ${duration(seconds)}`, counts && ` · ${counts}`], () => log(run, number, errors[0])),
  ];
  if (ok) return ["good", `${name} passed`, details];
  if (known.length) return ["warn", `${name} fails only as before`, [pre(known.join("\n")), details]];
  return ["bad", `${name} failed`, [pre(errors.join("\n"), "error"), details]];
}

/** A build's whole log. It opens at its first error, or else at its end. */
async function log(run, number, error) {
  const text = (await api(`runs/${run}/builds/${number}`)).log || "It printed nothing.";
  const node = pre(marked(text, error ? [error] : []), "log");
  requestAnimationFrame(() => {
    const mark = node.querySelector("mark");
    node.scrollTop = mark ? mark.offsetTop - node.clientHeight / 2 : node.scrollHeight;
  });
  return node;
}

/** The terminal's closing summary, less its advice, which may no longer hold. */
function finished(end) {
  const { changed_tests: changed = [], known_failures: known = [], findings = [] } = end;
  const isGreen = end.status === "green";
  const body = [
    end.message && end.message !== end.needs && h("blockquote.quote", p(end.message)),
    isGreen ? kept(end) : takenBack(end),
    changed.length && p(`Changed tests: ${changed.join(", ")}`),
    known.length && p(`Failing before the work, and still: ${known.join(", ")}`),
    findings.length && [p("The review still finds:"), findings.map(finding)],
    end.tokens > 0 && h("p.soft", `${count(end.tokens, "token")} · ${price(end)}`),
    end.warnings.map((warning) => h("p.callout", warning)),
  ];
  if (isGreen) return ["good", end.changes ? "Green" : "Answered", body];
  if (end.needs) return ["warn", "It needs your decision", body];
  return ["bad", UNSOLVED[end.status] ?? "Not solved", body];
}

function kept({ reason, changes }) {
  return [
    reason && p(`The work was kept, but its lessons or docs are incomplete: ${reason}`),
    changes ? pre(changes) : p("No file was changed."),
  ];
}

// Version 0.1 always restored the files, and did not log that.
function takenBack({ status, reason, needs, changes, restored = true }) {
  return [
    status !== "interrupted" && !needs && h("p.quote", prose(reason)),
    needs && p(needs),
    changes && pre(changes),
    changes && restored && p("The agent's changes were taken out of your files, and the lessons were kept."),
  ];
}
