// The forms for editing, rewording and retiring. After a refusal they stay open, with what was typed.

import { failed, fill, h } from "./dom.js";

const HINTS = {
  title: "",
  heuristic: "What to do next time.",
  context: "Where it applies, such as files and commands.",
  halt: "What went wrong.",
  trace: "Why.",
  guard: "Written as: forbid `PATTERN` in `GLOB`",
};

export function editDialog(lesson, act) {
  const was = { ...lesson.fields, title: lesson.title };
  const fields = Object.entries(HINTS).map(([name, hint]) => field(name, hint, was[name] ?? ""));
  dialog("Edit the lesson", "Save", fields, (typed) => {
    const names = Object.keys(typed).filter((name) => typed[name] !== (was[name] ?? ""));
    const pick = (from) => Object.fromEntries(names.map((name) => [name, from[name] ?? ""]));
    return names.length && act(lesson.id, "edit", { values: pick(typed), was: pick(was) });
  });
}

export function rewordDialog(proposal, save) {
  const body = field("rule", HINTS.heuristic, proposal.rule);
  dialog("Edit the proposal", "Save", body, ({ rule }) => rule !== proposal.rule && save(rule));
}

export function retireDialog(lesson, act) {
  const body = [
    h("p.soft", "It leaves recall and the docs. It stays on file, and you can bring it back."),
    field("reason", "Optional. It goes into the history.", ""),
  ];
  dialog("Retire the lesson", "Retire", body, (typed) => act(lesson.id, "retire", typed));
}

function field(name, hint, value) {
  const isRule = name === "heuristic" || name === "rule";
  const attributes = { name, rows: isRule ? 3 : 1, required: isRule, "aria-label": name };
  return h("label", h("span", h("strong", name), h("small", hint)), h("textarea", attributes, value));
}

function dialog(title, verb, body, submit) {
  const refusal = h("div");
  const save = h("button.primary", verb);
  const cancel = h("button", { type: "button", onclick: () => node.close() }, "Cancel");
  const form = h("form", { onsubmit, onkeydown }, h("h2", title), body, refusal, h(".actions", save, cancel));
  const node = h("dialog", { "aria-label": title, onclose: () => node.remove() }, form);

  // A field is one line on file, so Enter has no line to add.
  function onkeydown(event) {
    if (event.key !== "Enter" || event.isComposing || !event.target.matches("textarea")) return;
    event.preventDefault();
    form.requestSubmit();
  }

  async function onsubmit(event) {
    event.preventDefault();
    if (save.ariaBusy) return;
    save.ariaBusy = "true";
    try {
      await submit(Object.fromEntries(new FormData(form)));
      node.close();
      if (document.activeElement.closest("article") === null) document.querySelector("article")?.focus();
    } catch (error) {
      fill(refusal, failed(error)).scrollIntoView({ block: "nearest" });
      save.ariaBusy = null;
    }
  }

  document.body.append(node);
  node.showModal();
}
