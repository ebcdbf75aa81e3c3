// What a conversation opens with: what was given, stopped, checked and fixed.

import { badge, count, duration, fold, h, number, prose } from "./dom.js";
import { lessonLine } from "./lesson.js";

const LESSONS_SHOWN = 3; // more are folded away
const CATCHERS = { check: "check", guard: "guard", wrong_command: "wrong command", reviewer: "reviewer" };
const line = (...parts) => h("li", h("span", parts));

export function conversationTop(talk) {
  const lessons = new Map(talk.lessons.map((lesson) => [lesson.id, lesson]));
  const known = (ids) => ids.filter((id) => lessons.has(id)).map((id) => lessons.get(id));
  const catchLine = (one) => h("li", badge(CATCHERS[one.by], "warn"), subject(one, lessons), one.fixed === false && badge("not fixed", "bad"));
  const { turns, tokens, seconds } = talk.added;
  const parts = {
    Given: given(talk.recalled.length, known(talk.recalled)),
    Stopped: talk.caught.map(catchLine),
    Checked: checked(talk),
    Fixed: [...fixed(talk), ...known(talk.learned).map((lesson) => line("Learned: ", prose(lesson.rule)))],
    Added: [line(`${count(turns, "turn")}, about ${count(tokens, "token")}, ${duration(seconds)}`)],
  };
  const row = ([name, lines]) => [h("dt", name), lines.length ? h("dd", h("ul.linked", lines)) : h("dd.soft", "Nothing")];
  return h("dl.overview", Object.entries(parts).map(row));
}

function subject({ by, subject: text, lesson }, lessons) {
  if (["check", "wrong_command"].includes(by) && text) return h("code", text);
  return h("span", prose(lessons.get(lesson)?.rule || text || "A rule that is no longer in use"));
}

/** A lesson whose failure came back all the same is never folded away. */
function given(total, lessons) {
  const withOutcome = (lesson) => {
    const node = lessonLine(lesson);
    if (lesson.outcome) node.append(badge(lesson.outcome, lesson.outcome === "missed" ? "bad" : "good"));
    return node;
  };
  const shown = lessons.length > LESSONS_SHOWN ? lessons.filter((lesson) => lesson.outcome) : lessons;
  const rest = lessons.filter((lesson) => !shown.includes(lesson));
  const folded = rest.length && h("li", fold(count(rest.length, shown.length ? "other lesson" : "lesson"), () => h("ul.linked", rest.map(lessonLine))));
  const elsewhere = total > lessons.length && line(`${count(total - lessons.length, "rule")} from outside the lesson files`);
  return [...shown.map(withOutcome), folded, elsewhere].filter(Boolean);
}

function checked({ checks, reviews, builds }) {
  const passes = builds.filter(Boolean).length;
  return [
    ...Object.entries(checks).map(([command, outcome]) => line(h("code", command), ` ${outcome}`)),
    reviews && line(count(reviews, "review")),
    builds.length && line(`The agent's own builds: ${number(builds.length - passes)} failed, ${number(passes)} passed`),
  ].filter(Boolean);
}

function fixed({ caught, builds, still_failing: open }) {
  const mended = caught.filter((one) => one.fixed).length;
  const failures = builds.filter((ok) => !ok).length;
  return [
    mended && line(`Of what was stopped: ${number(mended)} of ${number(caught.length)}`),
    failures > open && line(`Failed builds: ${number(failures - open)} of ${number(failures)}`),
  ].filter(Boolean);
}
