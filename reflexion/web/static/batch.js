// A batch: its row among the runs, and its page, with what the terminal shows.

import { badge, count, dots, duration, facts, h, link, number, pre, prose, section, when } from "./dom.js";
import { price } from "./spending.js";

const PREFIX = "batch-";
const STATES = { decision: ["needs your decision", "warn"], working: ["working", "live"] };

/** The batch that an id of the Runs view stands for, if any. */
export const batchId = (id) => id.startsWith(PREFIX) && id.slice(PREFIX.length);
export const batchLink = (id) => link("runs", PREFIX + id, `batch ${id}`);

const total = ({ counts }) => Object.values(counts).reduce((sum, n) => sum + n);
const title = (batch) => `A batch of ${count(total(batch), "task")}`;

function outcome(batch) {
  if (batch.live) return badge("live");
  if (batch.counts.waiting + batch.counts.working) return badge("stopped", "warn");
  return batch.counts.green === total(batch) ? badge("green") : badge("waits for you", "warn");
}

export function batchRow(batch) {
  const content = [h("strong", title(batch)), facts(outcome(batch), `${number(batch.counts.green)} green`, when(batch.at))];
  return { id: PREFIX + batch.batch, at: batch.at, content };
}

export function batchPage(batch) {
  const { counts, first_build: first, tasks } = batch;
  const left = batch.live && batch.seconds_left && `about ${duration(batch.seconds_left)} left`;
  const hidden = total(batch) - tasks.length;
  return [
    facts(outcome(batch), when(batch.at), left, count(batch.tokens, "token"), price(batch)),
    h("h1", title(batch)),
    h("p", `${number(counts.green)} green, on `, h("code", batch.branch), ". ", first.of && `The first build passed in ${first.passed} of ${first.of}.`),
    [batch.stopped, ...batch.notes].map((text) => text && h("p.callout", prose(text))),
    !batch.live && nextSteps(batch).map((command) => pre(command, "command")),
    batch.learned.length && section("Learned", h("ul", batch.learned.map(({ rule }) => h("li", prose(rule))))),
    section("Tasks", h("ol.batch", tasks.map((task) => taskLine(task, batch.live))), hidden && h("p.soft", `And ${number(hidden)} more.`)),
  ];
}

function nextSteps({ batch, branch, counts, tasks }) {
  const again = `reflexion continue --batch ${batch}`;
  const asking = tasks.find((task) => task.status === "decision");
  return [
    counts.green && `git merge ${branch}`,
    asking && `${again} --task ${asking.number} "yes"`,
    counts.waiting + counts.working + counts.unsolved && again,
  ].filter(Boolean);
}

function taskLine(task, isLive) {
  const status = task.status === "working" && !isLive ? "waiting" : task.status;
  const name = task.file ?? task.task;
  const result = status === "green" && (task.commit?.slice(0, 8) ?? "nothing to change");
  return h(
    "li",
    task.run ? link("runs", task.run, name) : h("span", name),
    facts(`task ${task.number}`, badge(...(STATES[status] ?? [status])), dots(task.builds), result),
    [task.reason, ...task.warnings].map((text) => text && h("p.soft", prose(text))),
  );
}
