// Events as steps. Steps are only ever appended, so an open fold stays open.
//
// A step is [tone, heading, body]. With no heading it is a minor one.

import { fill, h, link, pre, prose } from "./dom.js";

export const p = (...text) => h("p", text.map((part) => (typeof part === "string" ? prose(part) : part)));

/** The text, with each place that holds one of the `pieces` set off. */
export function marked(text, pieces) {
  if (!pieces.length) return text;
  const literal = (piece) => piece.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  const parts = text.split(new RegExp(`(${pieces.map(literal).join("|")})`));
  return parts.map((part, at) => (at % 2 ? h("mark", part) : part));
}

export const unseen = () => null;

/** A broken rule. One of an instruction file has that file's name for an id. */
export function finding({ id, path, line, rule, text, reason }) {
  return [
    p(h("code", `${path}:${line}`), " ", id.includes(".") ? prose(rule) : link("lessons", id, prose(rule))),
    text && pre(text, "error"),
    reason && p(reason),
  ];
}

export const check = ({ command, outcome, lines }) => [
  outcome === "passed" ? "good" : "warn",
  `Check ${outcome}`,
  [p(h("code", command)), lines.length && pre(lines.join("\n"))],
];

export const stoppedCommand = (byGuard) => (byGuard ? "Command stopped by a guard" : "Wrong command stopped");

/** An event's step, from a table by kind. One of an unknown kind or shape is shown as it was logged. */
export function describe(kinds, event, run) {
  try {
    return Object.hasOwn(kinds, event.event) ? kinds[event.event](event, run) : asLogged(event);
  } catch {
    return asLogged(event);
  }
}

function asLogged({ event, at, id, ...fields }) {
  const text = (value) => (typeof value === "string" ? value : JSON.stringify(value, null, 2));
  const lines = Object.entries(fields).map(([name, value]) => `${name}: ${text(value)}`);
  return ["plain", String(event ?? "event"), lines.length && pre(lines.join("\n"))];
}

/** `steps` has `of(event)`, which gives a list of steps, and `clock(at)`. A run's has `afterKill()` and `doing()` too. */
export function timeline(steps) {
  const list = h("ol.timeline");
  const tail = h("div", { role: "status" });
  let said = "";

  function append([tone, heading, body], clock) {
    list.append(h(heading ? "li" : "li.minor", { "data-tone": tone }, heading && h("h2", heading, clock), body));
  }

  /** Drawn only when it changes, or a path in it could not be selected while the page polls. */
  function say(doing, question, now) {
    if (said === (said = JSON.stringify([doing, question, now]))) return;
    const state = question ? h(".callout", h("strong.waiting", "Waiting for you at the terminal"), p(question)) : doing && h("p.working", h("span.pulse"), doing);
    fill(tail, state, now.length && h(".callout.plain.now", now.map((line) => p(line))));
  }

  return {
    node: h("div", list, tail),
    length: 0,
    /** Takes the server's reply: the run, its new events, and what holds of it now. */
    add({ run, events, now }) {
      for (const event of events) {
        for (const step of steps.of(event).filter(Boolean)) append(step, steps.clock(event.at));
      }
      this.length += events.length;
      const last = run.status === "killed" && steps.afterKill();
      if (last) append(last);
      say(run.status === "live" && steps.doing(), run.outcome === "waiting" && run.needs, now);
    },
  };
}
