// One proposal with its evidence, and what a person can do to it.

import { api, serial } from "./api.js";
import { actionButton as button } from "./clicks.js";
import { rewordDialog } from "./dialogs.js";
import { badge, count, facts, failed, h, link, prose, refill, section, toast } from "./dom.js";
import { command, docNews, saved, sightings } from "./lesson.js";

const ORIGINS = { command: "wrong command", heard: "heard by an agent", note: "an agent's note", worktree: "from a worktree", conversation: "from a conversation", review: "from a review", import: "from an imported file", check: "a check", correction: "a correction" };
const TONES = { accepted: "good", declined: "plain", outdated: "warn" };
const OWN_PLACE = ["fails", "works", "evidence"];
const KEYS = { a: "accept", p: "keep as personal", d: "decline", e: "edit", j: "next", k: "previous", u: "back to the last one" };

export const origin = (source, seen) => [ORIGINS[source], seen > 1 ? `seen ${count(seen, "time")}` : "seen once"];

export function proposalPane(node, changed) {
  let id = "";
  let next = "";
  let shown = "";

  const reload = serial(async () => {
    const proposal = id ? await api(`inbox/${id}`).catch((error) => ({ error: error.message })) : null;
    const before = shown;
    shown = JSON.stringify([proposal, next]);
    if (shown !== before) refill(node, proposal && (proposal.error ? failed(proposal.error) : view(proposal, next, act)));
  });

  /** Rejects with the server's refusal, which a dialog shows beside what the person typed. */
  async function act(target, action, body) {
    if (target === id) location.replace(`#/inbox/${id}`); // it stays open when it leaves the list
    try {
      toast(...news(action, await api(`inbox/${target}/${action}`, body)));
    } finally {
      await Promise.all([reload(), changed()]);
    }
  }

  return {
    reload,
    /** `following` is the id of the proposal to offer once this one is settled. */
    open(chosen, following) {
      if (chosen === id && following === next) return;
      id = chosen;
      next = following;
      reload();
    },
  };
}

export function news(action, result) {
  if (action === "edit") return [saved(result)];
  if (action === "reopen") return ["It is waiting again."];
  const docs = docNews(result);
  if (action === "decline") return [`Declined: ${result.title}`, ...docs];
  return [`${result.merged ? "Merged into" : "Accepted"}: ${result.title}`, ...docs];
}

function view(proposal, next, act) {
  const { id, state, source, fields, lesson } = proposal;
  const isOpen = state === "open";
  const others = Object.entries(fields).filter(([label]) => !OWN_PLACE.includes(label));
  const settle = (action, choice) => () => act(id, action, { ...choice, was: state });
  const verdicts = () => [
    button("button.primary", "Accept", settle("accept")),
    proposal.may_be_personal && !proposal.personal && button("button", "Keep as personal", settle("accept", { personal: true })),
    button("button", "Edit", () => rewordDialog(proposal, act)),
    button("button", "Decline", settle("decline")),
  ];
  const afterwards = () => [
    !lesson && !(state === "accepted" && source === "correction") && button("button", state === "declined" ? "Undo" : "Propose again", settle("reopen")),
    next && button("button.primary", "Next proposal", () => (location.hash = `#/inbox/${next}`)),
  ];
  return [
    facts(!isOpen && badge(state, TONES[state]), ...origin(source, proposal.count)),
    h("h1.rule", prose(proposal.rule)),
    isOpen ? h(".actions", verdicts()) : h(".callout.plain", h("p", outcome(proposal)), h(".actions", afterwards())),
    isOpen && h(".keys", facts(...Object.entries(KEYS).map(([key, does]) => [h("kbd", key), " ", does]))),
    command(fields),
    others.map(([label, text]) => section(label, h("p", prose(text)))),
    proposal.replaces.length && section("Replaces", h("p", proposal.replaces.join(", "))),
    sightings(proposal, "Evidence"),
    isOpen && h("p.soft", consequence(proposal)),
    h("p.place", id),
  ];
}

function consequence({ source, personal }) {
  if (source === "check") return "Accepting adds it to the project's settings. It then runs by itself, in the sandbox, before work is handed back.";
  if (source === "correction") return "Accepting puts the new words in place of the old ones, in that file.";
  if (source === "command") return "Agents on this machine are warned already. Accepting writes it into the project's lessons, for everyone.";
  const now = source === "heard" ? "Agents on this machine get it already, as unconfirmed. " : "";
  if (personal) return `${now}Accepting keeps it for all your projects, outside their files.`;
  return `${now}Accepting writes the rule, and no quote, into the project's files. A personal lesson applies in all your projects, and stays out of their files.`;
}

function outcome({ id, state, source, lesson }) {
  if (state === "declined") return "Declined. It will not be proposed again.";
  if (state === "outdated") return "The failing command has worked since.";
  if (source === "check" || source === "correction") return "Accepted, and written to its file.";
  if (!lesson) return "It was accepted, but its lesson is no longer on file.";
  const opening = lesson.id === id ? "Accepted as" : "It was already known, and is merged into";
  const title = link("lessons", lesson.id, prose(lesson.title));
  if (lesson.status === "retired") return ["Its lesson is retired: ", title];
  return [`${opening} a ${lesson.personal ? "personal " : ""}lesson, which you can edit or retire: `, title];
}
