// The "Is it working?" view.

import { api, serial } from "./api.js";
import { columns, meter } from "./chart.js";
import { count, duration, empty, facts, failed, h, link, number, prose, refill } from "./dom.js";
import { lessonLine } from "./lesson.js";
import { title } from "./runs.js";

const CHARTED = 60;
const ENOUGH_TO_COMPARE = 6;
const sum = (runs, value) => runs.reduce((total, run) => total + value(run), 0);
const green = (runs) => runs.filter((run) => run.status === "green");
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

function draw({ runs, costliest, budgets, problem }) {
  const docs = card("Doc budgets", "A full block trades out its weakest rule.", problem ? failed(problem) : budgets.map(budget));
  if (!runs.length) {
    const advice = "These charts are drawn from the logs of finished runs. After a few, you can see whether mistakes stop coming back.";
    return [empty("Nothing to chart yet", advice, 'reflexion run "your task"'), docs];
  }
  const charted = runs.slice(-CHARTED);
  const latest = runs.length > CHARTED ? ` The charts show the latest ${CHARTED}.` : "";
  return [
    h("header", h("h1", "Is it working?"), h("p.soft", `From the logs of ${count(runs.length, "run")} on this machine.${latest}`)),
    h(".tiles", tiles(runs)),
    h(
      ".cards",
      card("Repeated failures", "Failed builds in each run. A repeat is a failure that an earlier run had met.", repeats(charted)),
      card("Builds to green", "Builds in each run. One is the best there can be.", toGreen(charted)),
      card("Costliest recurring failures", "Those met in more than one run, by failed builds.", recurring(costliest)),
      docs,
    ),
  ];
}

function tiles(runs) {
  const half = Math.floor(runs.length / 2);
  const tile = (label, value, about) => h(".tile", h("h2", label), h("strong", value), h("p.soft", about));
  const compared = (label, measure) =>
    tile(label, measure(runs), runs.length < ENOUGH_TO_COMPARE
      ? `A trend shows from ${ENOUGH_TO_COMPARE} runs`
      : `${measure(runs.slice(0, half))} in the first ${half}, ${measure(runs.slice(-half))} in the last ${half}`);
  const total = (name) => sum(runs, (run) => run[name]);
  return [
    compared("Runs solved", (some) => percent(green(some).length, some.length)),
    compared("Runs with a repeat", (some) => percent(some.filter((run) => run.repeats).length, some.length)),
    compared("Mean builds to green", (some) =>
      green(some).length ? number(sum(green(some), (run) => run.builds.length) / green(some).length) : "–"),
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
    legend: { green: "Ended green", unsolved: "Not solved" },
    parts: (run) => [[run.status === "green" ? "green" : "unsolved", run.builds.length]],
    say: (run) => `${count(run.builds.length, "build")}, ${run.status}: ${title(run)}`,
  });
}

function recurring(failures) {
  if (!failures.length) return h("p.calm", "No failure has come back in a later run.");
  return failures.map(({ error, builds, runs, seconds, tokens, lesson }) =>
    h(
      ".entry",
      h(".line", h("code", error), h("strong", count(builds, "build"))),
      meter(builds, failures[0].builds, "repeat", "Failed builds"),
      facts(count(runs.length, "run"), `${duration(seconds)} building`, count(tokens, "token"), link("runs", runs.at(-1), "latest run")),
      lesson ? h("ul.linked", lessonLine(lesson)) : h("p.soft", prose("These runs neither learned nor recalled a lesson for it. `reflexion remember` adds one.")),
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
    h("p.soft", binding ? "Binding rules, from graduated lessons. " : "Lessons that a build proved or that graduated. ", waiting > 0 && prose(advice)),
  );
}
