// The "Is it working?" view.

import { api, serial } from "./api.js";
import { columns, meter } from "./chart.js";
import { count, duration, empty, facts, failed, h, link, number, prose, refill } from "./dom.js";
import { lessonLine } from "./lesson.js";
import { FIRST_STEPS, title } from "./runs.js";

const CHARTED = 60;
const ENOUGH_TO_COMPARE = 6;
const sum = (runs, value) => runs.reduce((total, run) => total + value(run), 0);
const isGreen = (run) => ["green", "fixed"].includes(run.outcome);
const green = (runs) => runs.filter(isGreen);
const percent = (part, whole) => (whole ? `${Math.round((100 * part) / whole)}%` : "–");
const card = (heading, about, ...body) => h("section.card", h("h2", heading), h("p.soft", about), body);

export function trendsView() {
  const page = h(".trends", { tabindex: -1 });
  const load = serial(async () => refill(page, await api("trends").then(draw).catch(failed)));
  return {
    node: h(".scroller", page),
    open() {},
    update(state, before) {
      if (state.runs !== before.runs || state.lessons !== before.lessons) load();
    },
  };
}

function draw({ runs, conversations, costliest, budgets, problem }) {
  const docs = card("Doc budgets", "A full block trades out its weakest rule.", problem ? failed(problem) : budgets.map(budget));
  const all = [...runs, ...conversations].sort((a, b) => a.at.localeCompare(b.at));
  if (!all.length) {
    const advice = "These charts are drawn from your agent's conversations and from finished runs. After a few, you can see whether mistakes stop coming back.";
    return [empty("Nothing to chart yet", advice, ...FIRST_STEPS), docs];
  }
  const sources = [runs.length && count(runs.length, "run"), conversations.length && count(conversations.length, "conversation")];
  const latest = all.length > CHARTED ? ` The charts show the latest ${CHARTED}.` : "";
  // Hooks do not log a build that passes at once, so a conversation counts here only after a failure.
  const building = all.filter((one) => !one.host || one.failed).slice(-CHARTED);
  return [
    h("header", h("h1", "Is it working?"), h("p.soft", `From the logs of ${sources.filter(Boolean).join(" and ")} on this machine.${latest}`)),
    h(".tiles", tiles(runs, conversations, all)),
    h(
      ".cards",
      card("Repeated failures", "Failed builds in each run or conversation. A repeat has an error that an earlier one had met.", repeats(all.slice(-CHARTED))),
      building.length && card("Builds to green", "Builds in each run, and in each conversation in which one failed.", toGreen(building)),
      card("Costliest recurring failures", "Those met in more than one run or conversation, by failed builds.", recurring(costliest)),
      docs,
    ),
  ];
}

function tiles(runs, conversations, all) {
  const tile = (label, value, about) => h(".tile", h("h2", label), h("strong", value), h("p.soft", about));
  function compared(label, some, those, measure) {
    const half = Math.floor(some.length / 2);
    const about = some.length < ENOUGH_TO_COMPARE
      ? `From ${some.length} ${those}. A trend needs ${ENOUGH_TO_COMPARE}.`
      : `${measure(some.slice(0, half))} in the first ${half}, ${measure(some.slice(-half))} in the last ${half}`;
    return some.length && tile(label, measure(some), about);
  }
  const shareGreen = (some) => percent(green(some).length, some.length);
  const total = (name) => sum(all, (one) => one[name]);
  return [
    compared("Runs solved", runs, "that ended", shareGreen),
    compared("Conversations fixed", conversations.filter((one) => one.failed), "with a failed build", shareGreen),
    compared(conversations.length ? "With a repeat" : "Runs with a repeat", all, "in all", (some) =>
      percent(some.filter((one) => one.repeats).length, some.length)),
    compared("Mean builds to green", green(runs), "solved by a run", (some) => number(sum(some, (run) => run.builds.length) / some.length)),
    tile("A lesson helped", `${number(total("helped"))}×`, `${number(total("missed"))} missed, ${count(total("guarded"), "stop")} by a guard`),
  ];
}

function repeats(runs) {
  return columns(runs, {
    legend: { repeat: "Repeat", new: "New failure" },
    parts: (run) => [["repeat", run.repeats], ["new", run.failed - run.repeats]],
    say: (run) => `${count(run.failed, "failed build")}, ${count(run.repeats, "repeat")}: ${title(run)}`,
  });
}

function toGreen(runs) {
  return columns(runs, {
    legend: { green: "Ended green", unsolved: "Not solved, or taken back" },
    parts: (run) => [[isGreen(run) ? "green" : "unsolved", run.builds.length]],
    say: (run) => `${count(run.builds.length, "build")}, ${run.outcome}: ${title(run)}`,
  });
}

function recurring(failures) {
  if (!failures.length) return h("p.calm", "No failure has come back.");
  return failures.map(({ error, builds, runs, seconds, tokens, lesson }) =>
    h(
      ".entry",
      h(".line", h("code", error), h("strong", count(builds, "build"))),
      meter(builds, failures[0].builds, "repeat", "Failed builds"),
      facts(`on ${count(runs.length, "occasion")}`, seconds && `${duration(seconds)} building`, tokens && count(tokens, "token"), link("runs", runs.at(-1), "the latest")),
      lesson ? h("ul.linked", lessonLine(lesson)) : h("p.soft", prose("No lesson for it was learned or recalled there. `reflexion remember` adds one.")),
    ),
  );
}

function budget({ file, binding, budget: limit, used, eligible }) {
  const waiting = eligible - used;
  const advice = used < limit
    ? `${count(waiting, "lesson")} to add: run \`reflexion promote\`.`
    : `${count(waiting, "lesson")} left out. Retire some, or raise \`${binding ? "rules" : "docs"}_budget\`.`;
  return h(
    ".entry",
    h(".line", h("code", file), h("strong", `${used} of ${limit}`)),
    meter(used, limit, used < limit ? "green" : "repeat", `Rules in ${file}`),
    h("p.soft", binding ? "Binding lessons. " : "Lessons that a build proved or that are binding. ", waiting > 0 && prose(advice)),
  );
}
