// The Runs view: the runs, the batches and the hosts' conversations, and the open one, which grows while it goes on.

import { api, serial } from "./api.js";
import { batchId, batchLink, batchPage, batchRow } from "./batch.js";
import { conversationSteps } from "./conversation_steps.js";
import { conversationTop } from "./conversation_top.js";
import { badge, count, dots, duration, empty, facts, failed, fill, h, refill, when } from "./dom.js";
import { panes } from "./panes.js";
import { runSteps } from "./run_steps.js";
import { price, tokens } from "./spending.js";
import { timeline } from "./timeline.js";

const TITLE_CHARS = 140;
const NEAR_END_PIXELS = 40;
const OUTCOMES = { waiting: "waits for you", undecided: "needs your decision" };
export const FIRST_STEPS = ["reflexion init", 'reflexion run "your task"'];

function title({ task, host }) {
  if (!task) return host ? `Work with ${host}` : "Untitled run";
  return task.length > TITLE_CHARS ? `${task.slice(0, TITLE_CHARS)}…` : task;
}

export function runsView() {
  const ui = panes("runs", "Runs");
  const reader = ui.detail.parentElement;
  let ids = [];
  let open = { id: "" };

  const loadList = serial(async () => {
    try {
      const runs = latestFirst(await Promise.all([api("runs"), api("conversations"), api("batches").then((all) => all.map(batchRow))]));
      ui.node.classList.toggle("bare", !runs.length);
      ui.setRows(runs.length ? runs.map(row) : nothing());
      ids = runs.map((run) => run.id);
      show();
    } catch (error) {
      ui.setRows(failed(error));
    }
  });

  const loadRun = serial(async () => {
    const now = open;
    if (!now.id) return;
    try {
      if (batchId(now.id)) return refill(now.head, batchPage(await api(`batches/${batchId(now.id)}`)));
      const reply = await api(`runs/${now.id}/events/${now.steps?.length ?? 0}`);
      if (now === open) draw(reply);
    } catch (error) {
      now.shown = "";
      fill(now.head, failed(error));
    }
  });

  /** The reader follows new steps for as long as it stays at the end. A live run opens there. */
  function draw(reply) {
    const { run } = reply;
    const isAtEnd = reader.scrollHeight - reader.scrollTop - reader.clientHeight < NEAR_END_PIXELS;
    const follows = open.steps ? isAtEnd : run.status === "live";
    if (!open.steps) {
      open.steps = timeline(run.host ? conversationSteps() : runSteps(run.id));
      ui.detail.append(open.steps.node);
    }
    // Drawn only when it changes, so that a fold in it stays open.
    if (open.shown !== (open.shown = JSON.stringify(run))) fill(open.head, heading(run));
    open.steps.add(reply);
    if (follows) reader.scrollTop = reader.scrollHeight;
  }

  function show() {
    const id = ui.pick(ids);
    ui.select(id);
    if (id !== open.id) {
      open = { id, head: h("header") };
      fill(ui.detail, open.head);
    }
    loadRun();
  }

  function row(run) {
    if (run.content) return ui.row(run.id, run.content);
    const learned = run.learned.length && "learned a lesson";
    const caught = run.caught.length && `${run.caught.length} caught`;
    return ui.row(run.id, h("strong", title(run)), facts(outcome(run), run.host, dots(run.builds), caught, learned, when(listedAt(run))));
  }

  return ui.asView(show, (state, before) => {
    if (state.runs !== before.runs || state.lessons !== before.lessons) loadList();
  });
}

// A conversation may be taken up again days after it began.
const listedAt = (run) => (run.host ? run.ended : run.at);
const latestFirst = (lists) => lists.flat().sort((a, b) => listedAt(b).localeCompare(listedAt(a)));
const outcome = (run) => run.outcome !== "quiet" && badge(OUTCOMES[run.outcome] ?? run.outcome, run.outcome);

function heading(run) {
  const seconds = (new Date(run.ended) - new Date(run.at)) / 1000;
  const about = run.host
    ? [`conversation ${run.id} in ${run.host}`, run.subagents.length && `with ${count(run.subagents.length, "subagent")}`]
    : [seconds >= 0 && duration(seconds), count(run.builds.length, "build"), `run ${run.id}`, run.batch && batchLink(run.batch)];
  return [
    facts(outcome(run), when(run.at), ...about),
    h("h1", title(run)),
    run.tokens > 0 && facts(tokens(run), price(run)),
    run.host && conversationTop(run),
    run.host && h("p.soft", "This is what the hooks saw. The agent's own words are in its program."),
  ];
}

function nothing() {
  const advice = "Set up your own agent, or give the crew a task. Conversations and runs appear here as they happen.";
  return empty("No runs yet", advice, ...FIRST_STEPS);
}
