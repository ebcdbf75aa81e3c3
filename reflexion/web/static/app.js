// Routing, the theme, and the poll that keeps a view in step with the files.

import { api, takeLoss } from "./api.js";
import { fill, number, prose, RETRY } from "./dom.js";
import { inboxView } from "./inbox.js";
import { lessonsView } from "./lessons.js";
import { runsView } from "./runs.js";
import { trendsView } from "./trends.js";

const POLL_MS = 1000;
const byId = (id) => document.getElementById(id);
// Each has a `node`, `open(id)`, and `update(state, before)`.
const views = { lessons: lessonsView(), inbox: inboxView(), runs: runsView(), trends: trendsView() };
let view;
let state;
let trouble; // the words in the banner, which a screen reader says again each time they are set

function route() {
  const [, typed, id = ""] = location.hash.match(/^#\/(\w+)(?:\/([\w.-]+))?/) ?? [];
  const name = Object.hasOwn(views, typed) ? typed : "lessons";
  for (const tab of document.querySelectorAll(".top nav a")) {
    tab.ariaCurrent = tab.hash === `#/${name}` ? "page" : null;
  }
  const arriving = view !== views[name];
  view = views[name];
  if (arriving) fill(document.querySelector("main"), view.node);
  view.open(id);
  if (arriving && state) view.update(state, {});
}

async function poll() {
  try {
    if (state && document.hidden) return;
    const before = state ?? {};
    state = await api("state");
    byId("project").textContent = state.project;
    document.title = `${state.project} · Reflexion`;
    byId("live").hidden = !state.live;
    byId("waiting").textContent = number(state.waiting);
    byId("waiting").hidden = !state.waiting;
    // After a failure all is loaded anew, since any part of the view may be showing the error.
    const isRecovering = takeLoss() || !byId("trouble").hidden;
    byId("trouble").hidden = true;
    view.update(state, isRecovering ? {} : before);
    if (isRecovering) dispatchEvent(new Event(RETRY));
  } catch (error) {
    if (error.message !== trouble) fill(byId("trouble"), prose(error.message));
    trouble = error.message;
    byId("trouble").hidden = false;
  } finally {
    setTimeout(poll, POLL_MS);
  }
}

const root = document.documentElement;
root.dataset.theme = localStorage.theme ?? "";
byId("theme").addEventListener("click", () => {
  const [system, other] = matchMedia("(prefers-color-scheme: dark)").matches ? ["dark", "light"] : ["light", "dark"];
  root.dataset.theme = localStorage.theme = (root.dataset.theme || system) === system ? other : "";
});

addEventListener("hashchange", route);
route();
poll();
