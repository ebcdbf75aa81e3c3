// A run's model calls and tool calls. A tool's reply is logged with the next call to the model.

import { badge, fill, fold, h, pre } from "./dom.js";
import { dollars, tokens } from "./spending.js";
import { marked, p } from "./timeline.js";

const FLAWS = {
  "cut off": "The reply was cut off at the length limit.",
  declined: "The model or its provider declined to reply.",
  malformed: "The provider could not read the reply's tool call.",
};
const ROLES = { "pm-agent": "planner", execution: "coder" };
// By the entry in tasks.yaml.
const PURPOSES = {
  plan: "plan the work",
  brief: "do the work",
  execute_with_tools: "do the work",
  execute_whole_files: "do the work",
  compact: "sum up its work so far",
  judge_answer: "read your answer",
  hear_rules: "find rules in your message",
  review: "review the work",
  reflect: "reflect on the failures",
  distil: "word the lesson",
  distil_one_failure: "word the lesson",
  judge_fix: "judge the fix",
  judge_repeat: "compare the lesson with others",
  word_rule: "word a rule for the docs",
  find_in_page: "see what the docs already say",
  group_rules: "group the rules",
  research: "look something up",
  research_draft: "draft an answer",
  research_revise: "revise its answer",
};
const TOOLS = {
  list_files: "List",
  search: "Search for",
  read_file: "Read",
  edit_file: "Edit",
  write_file: "Write",
  move_file: "Move",
  delete_file: "Delete",
  run_command: "Run",
  run_check: "Run the check",
  ask_person: "Ask you",
};
const named = (table, name) => (Object.hasOwn(table, name) ? table[name] : name);
export const roleName = (role) => named(ROLES, role);
const asked = ({ role, purpose }) => `The ${roleName(role)} was asked to ${named(PURPOSES, purpose)}`;
const part = (role, text, trims = []) => [h("h4", role), pre(marked(text, trims))];
const spent = (call) => (call.cost == null ? tokens(call) : `${tokens(call)} · ${dollars(call.cost)}`);

/** Gives the steps for the events `asking`, `answered` and `used`, which depend on those before. */
export function modelCalls() {
  const latest = new Map(); // the last answered call, by purpose
  let unanswered = null;
  let caller = {}; // the call whose reply uses tools
  let slots = []; // for the replies of its tools

  function cutOff() {
    const lost = unanswered;
    unanswered = null;
    return lost && ["warn", "A call was cut off", p(`${asked(lost)}, and no reply came.`)];
  }

  function closeSlots(replies, trims, otherwise) {
    slots.forEach((slot, at) => fill(slot, replies[at] ? part("reply", replies[at].content, trims) : h("p.soft", otherwise)));
    slots = [];
  }

  function answered(call) {
    unanswered = null;
    const before = latest.get(call.purpose);
    if (before && call.messages[0]?.role === "assistant") before.sentBack = call.messages[0].content;
    if (call.purpose === caller.purpose) {
      const replies = call.messages.filter((message) => message.role === "tool");
      closeSlots(replies, call.trims, "The model started afresh before it got this reply.");
    }
    latest.set(call.purpose, call);
    if (!slots.length) caller = call;
    const isTrimmed = call.trims.length || call.from_summary;
    const summary = [
      `${asked(call)} · ${spent(call)}`,
      isTrimmed && badge("trimmed", "warn"),
      call.flaw && badge(`reply ${call.flaw}`, "bad"),
    ];
    return ["plain", "", fold(summary, () => exchange(call))];
  }

  function used({ tool, subject, ok }) {
    const written = caller.calls?.[slots.length];
    const slot = h(".exchange", h("p.soft", "The model has not got the reply yet."));
    slots.push(slot);
    const summary = [named(TOOLS, tool), " ", subject && h("code", subject), !ok && " (failed)"];
    return ["plain", "", fold(summary, () => h(".exchange.tool", written && part("call", written), slot))];
  }

  return {
    answered,
    used,
    asking(call) {
      const step = cutOff();
      unanswered = call;
      return step;
    },
    end() {
      closeSlots([], [], "The run ended before the model got a reply.");
      return cutOff();
    },
    doing: () => (unanswered ? `The ${roleName(unanswered.role)} is working` : "Working"),
  };
}

function exchange(call) {
  const { messages, trims } = call;
  const notes = [
    messages[0]?.role === "assistant" && "The earlier messages were sent again. These are the new ones.",
    call.from_summary && "The context was full, so a summary took the place of the earlier messages.",
    trims.length && "The text was trimmed before the model got it. The gaps are marked.",
    FLAWS[call.flaw],
  ];
  return h(
    ".exchange",
    notes.filter(Boolean).map((note) => h("p.soft", note)),
    messages.map((message) => part(message.role, message.content, trims)),
    part("reply", replyOf(call) || "(nothing was logged)"),
  );
}

// Older logs have a reply's tool calls only where the next call sends them back.
function replyOf({ reply, calls, sentBack }) {
  return calls ? [reply, ...calls].filter(Boolean).join("\n") : (sentBack ?? reply);
}
