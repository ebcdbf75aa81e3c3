// One proposal with its evidence, and what a person can do to it.

import { api, serial } from "./api.js";
import { rewordDialog } from "./dialogs.js";
import { badge, count, facts, failed, h, link, pre, prose, refill, section, toast } from "./dom.js";
import { command } from "./lesson.js";

const ORIGINS = { command: "wrong command", conversation: "from a conversation", review: "from a review" };
const TONES = { accepted: "good", declined: "plain", outdated: "warn" };
const OWN_PLACE = ["fails", "works", "evidence"];
const MAX_DOC_LINES = 4;

export const origin = (source, seen) => [ORIGINS[source], seen > 1 ? `seen ${count(seen, "time")}` : "seen once"];

export function proposalPane(node, changed) {
  let id = "";
  let next = "";
  let shown = "";
  let broken = false;
  let busy = false;

  const reload = serial(async () => {
    const proposal = id ? await api(`inbox/${id}`).catch((error) => ({ error: error.message })) : null;
    broken = Boolean(proposal?.error);
    const before = shown;
    shown = JSON.stringify([proposal, next]);
    if (shown !== before) refill(node, proposal && (broken ? failed(proposal.error) : view(proposal, next, act, button)));
  });

  /** Rejects with the server's refusal, which a dialog shows beside what the person typed. */
  async function act(target, action, body = {}) {
    if (target === id) location.hash = `#/inbox/${id}`; // it stays open when it leaves the list
    const result = await api(`inbox/${target}/${action}`, body);
    toast(...news(action, result));
    await Promise.all([reload(), changed()]);
  }

  // The second click of a double click would land on whichever button has taken the first one's place.
  function button(selector, label, run) {
    const onclick = async ({ target, detail: clicks }) => {
      if (busy || clicks > 1) return;
      busy = true;
      target.ariaBusy = "true";
      try {
        await run();
      } catch (error) {
        toast(error.message);
      }
      target.ariaBusy = null;
      busy = false;
    };
    return h(selector, { onclick }, label);
  }

  return {
    reload,
    broken: () => broken,
    /** `following` is the id of the proposal to offer once this one is settled. */
    open(chosen, following) {
      if (chosen === id && following === next) return;
      id = chosen;
      next = following;
      reload();
    },
  };
}

function news(action, result) {
  if (action === "edit") return [result.redacted ? "Saved, with a secret taken out." : "Saved."];
  if (action === "reopen") return ["It is waiting again."];
  const docs = result.docs.slice(0, MAX_DOC_LINES);
  if (action === "decline") return [`Declined: ${result.title}`, ...docs];
  const conflicts = result.conflicts.map((other) => `It conflicts with the lesson ${other}.`);
  return [`${result.merged ? "Merged into" : "Accepted"}: ${result.title}`, ...conflicts, ...docs];
}

function view(proposal, next, act, button) {
  const { id, state, source, fields, evidence, lesson } = proposal;
  const isOpen = state === "open";
  const others = Object.entries(fields).filter(([label]) => !OWN_PLACE.includes(label));
  const verdicts = () => [
    button("button.primary", "Accept", () => act(id, "accept")),
    source !== "command" && button("button", "Keep as personal", () => act(id, "accept", { personal: true })),
    button("button", "Edit", () => rewordDialog(proposal, (rule) => act(id, "edit", { rule }))),
    button("button", "Decline", () => act(id, "decline")),
  ];
  const afterwards = () => [
    !lesson && button("button", state === "declined" ? "Undo" : "Propose again", () => act(id, "reopen")),
    next && button("button.primary", "Next proposal", () => (location.hash = `#/inbox/${next}`)),
  ];
  return [
    facts(!isOpen && badge(state, TONES[state]), ...origin(source, evidence.length)),
    h("h1.rule", prose(proposal.rule)),
    isOpen ? h(".actions", verdicts()) : h(".callout.plain", h("p", outcome(proposal)), h(".actions", afterwards())),
    command(fields),
    others.map(([label, text]) => section(label, h("p", prose(text)))),
    evidence.length && section("Evidence", evidence.map((one) => sighting(one, source))),
    isOpen && h("p.soft", consequence(source)),
    h("p.place", id),
  ];
}

function sighting({ where, quote }, source) {
  return h("blockquote", facts(where), source === "command" ? pre(quote) : h("p.quote", quote));
}

function consequence(source) {
  if (source === "command") return "Agents on this machine are warned already. Accepting writes it into the project's lessons, for everyone.";
  return "Accepting writes the rule and the start of the first quote into the project's lessons. A personal lesson applies in all your projects, and stays out of their files.";
}

function outcome({ id, state, lesson }) {
  if (state === "declined") return "Declined. It will not be proposed again.";
  if (state === "outdated") return "The failing command has worked since.";
  if (!lesson) return "It was accepted, but its lesson is no longer on file.";
  const opening = lesson.id === id ? "Accepted as" : "It was already known, and is merged into";
  if (lesson.status === "retired") return ["Its lesson is retired: ", lesson.personal ? prose(lesson.title) : link("lessons", lesson.id, prose(lesson.title))];
  if (lesson.personal) return prose(`${opening} a personal lesson. To take that out: \`reflexion retire ${lesson.id}\``);
  return [`${opening} a lesson, which you can edit or retire: `, link("lessons", lesson.id, prose(lesson.title))];
}
