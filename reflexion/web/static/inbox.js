// The Inbox view: the proposals that wait, and on request those that were declined.

import { api, serial } from "./api.js";
import { empty, facts, failed, h, number, prose, toast } from "./dom.js";
import { kept } from "./kept.js";
import { shortcuts } from "./keys.js";
import { panes } from "./panes.js";
import { news, origin, proposalPane } from "./proposal.js";

export function inboxView() {
  const ui = panes("inbox", "Proposals");
  let inbox = { waiting: [], declined: [] };
  const withDeclined = kept("inbox.declined", false);
  let position = 0; // where the open proposal stands in the list, or stood until it was settled
  const unwritten = new Set(); // the ids of those settled by a key, until the server has answered
  const settled = []; // the ids of all that keys have settled, in order
  let writes = Promise.resolve();
  const waiting = () => inbox.waiting.filter(({ id }) => !unwritten.has(id));

  const load = serial(async () => {
    try {
      inbox = await api("inbox");
      draw();
    } catch (error) {
      ui.setRows(failed(error));
    }
  });
  const pane = proposalPane(ui.detail, load);

  function draw() {
    const rows = waiting().map(row);
    ui.node.classList.toggle("bare", !rows.length);
    ui.setRows(rows.length ? rows : nothing(), inbox.declined.length && declinedRows(inbox.declined));
    show();
  }

  function row(proposal) {
    return ui.row(proposal.id, h("strong", prose(proposal.rule)), facts(...origin(proposal.source, proposal.seen)));
  }

  function declinedRows(declined) {
    const onclick = () => {
      withDeclined.write(!withDeclined.read());
      draw();
    };
    const label = `${withDeclined.read() ? "Hide" : "Show"} ${number(declined.length)} declined`;
    return [h("button.more", { onclick, "data-key": "declined" }, label), withDeclined.read() && declined.map(row)];
  }

  function show() {
    const ids = waiting().map((proposal) => proposal.id);
    const open = ui.pick(ids);
    ui.select(open);
    if (ids.includes(open)) position = ids.indexOf(open);
    pane.open(open, following(open));
  }

  function following(open) {
    const others = waiting().filter(({ id }) => id !== open);
    return (others[position] ?? others[0])?.id ?? "";
  }

  /** Settle the open proposal, and open the next without waiting: a slow answer invites a second press. */
  function settle(action, choice) {
    const id = ui.inSight();
    if (!waiting().some((proposal) => proposal.id === id)) return;
    unwritten.add(id);
    settled.push(id);
    ui.go(following(id));
    draw();
    writes = writes.then(async () => {
      try {
        toast(...news(action, await api(`inbox/${id}/${action}`, { ...choice, was: "open" })));
      } catch (error) {
        toast(`One proposal was not settled. ${error.message}`);
      }
      await load();
      unwritten.delete(id);
      draw();
      pane.reload();
    });
  }

  shortcuts(ui.node, {
    a: () => settle("accept"),
    p: () => settle("accept", { personal: true }),
    d: () => settle("decline"),
    e: () => ui.inSight() && ui.detail.querySelector("[data-key=Edit]")?.click(),
    u: () => settled.length && ui.go(settled.pop()),
  });

  function update(state, before) {
    if (state.inbox !== before.inbox) load();
    if (state.inbox !== before.inbox || state.lessons !== before.lessons) pane.reload();
  }

  return ui.asView(show, update);
}

function nothing() {
  return empty(
    "No proposals are waiting",
    "A command that fails and then works in another form is proposed here. So are the rules that `reflexion learn` finds in past conversations and in pull request reviews.",
    "reflexion learn",
    "reflexion learn --reviews",
  );
}
