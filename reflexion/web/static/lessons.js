// The Lessons view: search, filters and the list.

import { api, serial } from "./api.js";
import { badge, count, empty, facts, failed, fill, h, number, prose, refill, status, when } from "./dom.js";
import { kept } from "./kept.js";
import { shortcuts } from "./keys.js";
import { isTrusted, lessonPane } from "./lesson.js";
import { panes } from "./panes.js";

const PAGE = 50;
const MAX_ROWS = 1000;
const MAX_INPUT_ROWS = 5;
const FILTERS = {
  all: "All",
  graduated: "Binding",
  proven: "Trusted",
  unproven: "Unproven",
  retired: "Retired",
  local: "Local",
  personal: "Personal",
  conflict: "In conflict",
};
const ONLY_IF_ANY = ["local", "personal", "conflict"];
const GROUPS = { confident: "Clearly applies", text: "Has these words", near: "Less certain" };

export function lessonsView() {
  const lastQuery = kept("lessons.query", { text: "", status: "all", limit: PAGE });
  const query = lastQuery.read();
  const input = h("textarea", {
    rows: 1,
    placeholder: "Search by meaning, or paste a log",
    "aria-label": "Search the lessons",
    spellcheck: "false",
    oninput: () => narrow({ text: input.value }),
    onkeydown: onKey,
  });
  input.value = query.text;
  fitInput();
  const chips = h(".chips", { role: "group", "aria-label": "Status" });
  const notice = h("p.notice", { role: "status" });
  const ui = panes("lessons", "Lessons", h(".controls", h("label.search", input, h("kbd", "/")), chips));
  ui.list.after(notice); // below the list, so that no row moves when it comes and goes
  let listed = { ...query, ids: [] }; // what the list answers, and with which lessons
  let shown = "";

  const load = serial(async () => {
    const asked = { ...query };
    lastQuery.write(asked);
    try {
      draw(await api("search", asked), asked);
    } catch (error) {
      shown = "";
      ui.setRows(failed(error));
    }
  });
  const pane = lessonPane(ui.detail, load);

  function narrow(change) {
    Object.assign(query, change, { limit: PAGE });
    fitInput();
    if (ui.chosen()) location.hash = "#/lessons";
    return load();
  }

  function fitInput() {
    input.rows = input.value.split("\n", MAX_INPUT_ROWS).length;
  }

  async function onKey(event) {
    if (event.key === "Escape") narrow({ text: (input.value = "") });
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    await load();
    ui.list.querySelector(".row")?.click();
  }

  function draw(result, asked) {
    const { lessons, counts, found, stored } = result;
    if (shown === (shown = JSON.stringify([result, asked]))) return;
    if (asked.text !== listed.text || asked.status !== listed.status) ui.rewind();
    listed = { ...asked, ids: lessons.map((lesson) => lesson.id) };
    ui.node.classList.toggle("bare", !stored);
    const offered = Object.keys(FILTERS).filter((name) => !ONLY_IF_ANY.includes(name) || counts[name] || query.status === name);
    refill(chips, offered.map((name) => chip(name, counts[name] ?? 0)));
    const rows = lessons.map((lesson, at) => [
      lesson.match && lesson.match !== lessons[at - 1]?.match && h("h2.group", GROUPS[lesson.match]),
      row(lesson),
    ]);
    ui.setRows(found ? [rows, rest(found - lessons.length)] : nothing(stored, counts.all));
    show();
  }

  function chip(name, total) {
    const attributes = { "aria-pressed": String(query.status === name), "data-key": name };
    const onclick = () => narrow({ status: name });
    return h("button.chip", { ...attributes, onclick }, FILTERS[name], " ", h("span", number(total)));
  }

  function row(lesson) {
    return ui.row(
      lesson.id,
      h("strong", prose(lesson.title)),
      lesson.rule.replace(/\.$/, "") !== lesson.title && h("p", prose(lesson.rule)),
      facts(
        status(lesson),
        lesson.origin,
        lesson.conflict && badge("conflict"),
        lesson.guarded && (isTrusted(lesson) ? "guarded" : "guard off"),
        lesson.recurrence > 1 && `met ${count(lesson.recurrence, "time")}`,
        when(lesson.last_met),
      ),
    );
  }

  function rest(left) {
    if (!left) return null;
    if (query.limit >= MAX_ROWS) return h("p.group", `Search to reach the other ${number(left)}`);
    const onclick = () => {
      query.limit = Math.min(MAX_ROWS, query.limit * 2);
      load();
    };
    return h("button.more", { onclick, "data-key": "more" }, `Show more (${number(left)} left)`);
  }

  function hidden(hits) {
    const advice = `The filter “${FILTERS[listed.status]}” hides ${count(hits, "lesson")} that the search found.`;
    const showAll = h("button.more", { onclick: () => narrow({ status: "all" }) }, "Show them");
    return [empty("Hidden by the filter", advice), showAll];
  }

  function nothing(stored, hits) {
    if (hits && listed.text.trim()) return hidden(hits);
    if (stored && listed.text.trim()) {
      return empty("No lesson matches", "Try other words. If this mistake is new, write it down:", 'reflexion remember "the rule"');
    }
    if (stored) return empty("None with this status", "Choose All to see the other lessons.");
    return empty(
      "No lessons yet",
      "When two builds fail and a later one passes, the crew writes down what fixed it. You can also add a lesson yourself, or bring in notes that you already keep.",
      'reflexion run "your task"',
      'reflexion remember "the rule"',
      "reflexion import LESSONS.md",
    );
  }

  function show() {
    const id = ui.pick(listed.ids);
    ui.select(id);
    pane.open(id);
  }

  shortcuts(ui.node, {
    "/"() {
      if (input.offsetParent === null) ui.go("");
      input.focus();
    },
  });

  function update(state, before) {
    if (notice.textContent !== state.notice) fill(notice, state.notice);
    if (state.lessons === before.lessons && state.runs === before.runs) return;
    load();
    pane.reload();
  }

  return ui.asView(show, update);
}
