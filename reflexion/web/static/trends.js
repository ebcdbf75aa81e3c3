// The "Is it working?" view: the figures of `reflexion status`.

import { api, serial } from "./api.js";
import { columns } from "./chart.js";
import { count, duration, empty, facts, failed, h, link, number, prose, refill, when } from "./dom.js";
import { FIRST_STEPS } from "./runs.js";

const ROWS_SHOWN = 50;
const PROPOSALS_SHOWN = 5;
const CATCHERS = { check: "By a check", guard: "By a guard", wrong_command: "Wrong commands", reviewer: "By the reviewer" };
const TASKS = { solved: "solved", unsolved: "unsolved", undecided: "waiting for a decision", answered: "only answered" };
const card = (heading, about, ...body) => h("section.card", h("h2", heading), about && h("p.soft", prose(about)), body);
const table = (heads, rows) => h("table", h("thead", h("tr", heads.map((head) => h("th", { scope: "col" }, head)))), h("tbody", rows));
const more = (all, shown, where) => all.length > shown && h("p.soft", prose(`And ${number(all.length - shown)} more, in \`${where}\`.`));

export function trendsView() {
  const page = h(".trends", { tabindex: -1 });
  const load = serial(async () => refill(page, await api("trends").then(draw).catch(failed)));
  return {
    node: h(".scroller", page),
    open() {},
    update(state, before) {
      if (["runs", "lessons", "inbox"].some((part) => state[part] !== before[part])) load();
    },
  };
}

function draw(status) {
  const chores = h(".cards", inbox(status), problems(status));
  if (!status.since) {
    const advice = "These figures come from the logs of your agents' conversations and the crew's runs.";
    return [empty("Nothing is logged yet", advice, ...FIRST_STEPS), status.repeats.length && repeats(status), chores];
  }
  const source = `${count(status.lessons, "lesson")} in use. From ${count(status.conversations, "conversation")} and ${count(status.runs, "run")} on this machine, since `;
  return [
    h("header", h("h1", "Is it working?"), h("p.soft", source, when(status.since), ".")),
    status.note && h("p.callout.plain", status.note),
    h("h2", "Caught before you saw it"),
    h(".tiles", Object.keys(CATCHERS).map((by) => caught(by, status))),
    repeats(status),
    h(".cards", overTime(status.over_time), added(status)),
    chores,
  ];
}

function caught(by, { caught: counts, not_fixed: left }) {
  return h(".tile", h("h3", CATCHERS[by]), h("strong", number(counts[by])), left[by] && h("p.soft", `${number(left[by])} not fixed`));
}

function repeats({ repeats: rows }) {
  const about = "In how many conversations and runs you said it, or a build failed so: before its lesson, and since.";
  if (!rows.length) return card("Repeated corrections", about, h("p.calm", "Nothing has come twice so far."));
  return card("Repeated corrections", about, table(["Correction", "Before", "Since"], rows.slice(0, ROWS_SHOWN).map(repeat)), more(rows, ROWS_SHOWN, "reflexion status --json"));
}

function repeat({ by, text, before, since, too_early: isEarly, lesson, proposal, log }) {
  const words = lesson || proposal ? link(proposal ? "inbox" : "lessons", proposal ?? lesson, prose(text)) : since === null ? h("code", text) : h("span", prose(text));
  const about = facts(by === "person" ? "You said it" : "A build failed", proposal && "in the inbox", log && link("runs", log, "the latest"));
  const after = since === null ? h("td.soft", "no lesson") : isEarly ? h("td.soft", "too early") : h(since ? "td.bad" : "td.good", number(since));
  return h("tr", h("td", words, about), h("td", number(before)), after);
}

function overTime({ days, periods }) {
  const day = ({ from }) => new Date(from).toLocaleDateString("en", { month: "short", day: "numeric", timeZone: "UTC" });
  const label = (period) => (days > 1 ? `Week from ${day(period)}` : day(period));
  const chart = columns(periods, {
    legend: { repeat: "Since its lesson", new: "With no lesson yet" },
    parts: (period) => [["repeat", period.since], ["new", period.before]],
    label,
    say: (period) => `${label(period)}: ${period.since} since a lesson, ${period.before} with none, in ${period.logs} conversations and runs`,
  });
  return card("Repeats over time", `By the ${days > 1 ? "week" : "day"}, in UTC. The work differs, so a trend is only a hint.`, chart);
}

function added(status) {
  const row = (name, { turns, tokens, seconds }) => h("tr", h("td", name), [number(turns), number(tokens), duration(seconds)].map((cell) => h("td", cell)));
  const rows = [status.conversations && row("Conversations", status.added.conversations), status.runs && row("Runs", status.added.runs)];
  const tasks = Object.entries(status.tasks).filter(([, many]) => many).map(([name, many]) => `${number(many)} ${TASKS[name]}`);
  return card(
    "What it added",
    "On top of the agent's own work. In conversations, the tokens of text that was given are an estimate.",
    table(["To", "Turns", "Tokens", "Time"], rows),
    tasks.length && h("p.tasks", `The crew's tasks: ${tasks.join(", ")}.`),
  );
}

function inbox({ waiting }) {
  const rows = waiting.slice(0, PROPOSALS_SHOWN).map(({ id, rule }) => h("li", link("inbox", id, prose(rule))));
  return card(`In the inbox: ${waiting.length ? number(waiting.length) : "nothing"}`, "", h("ul.linked", rows), more(waiting, PROPOSALS_SHOWN, "reflexion inbox"));
}

function problems({ problems: found }) {
  const rows = found.slice(0, ROWS_SHOWN).map(({ message, path, line }) => h("li", h("span", path && `${path}:${line}: `, prose(message))));
  const about = "`reflexion doctor` also tries the search, the hooks and the sandbox.";
  return card(`Problems: ${found.length ? number(found.length) : "none"}`, about, h("ul.linked", rows), more(found, ROWS_SHOWN, "reflexion doctor"));
}
