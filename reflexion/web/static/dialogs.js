// The forms for editing, rewording and retiring. What was typed is kept until it is saved or discarded.

import { failed, fill, h } from "./dom.js";
import { kept } from "./kept.js";

const HINTS = {
  title: "",
  heuristic: "What to do next time.",
  context: "Where it applies, such as files and commands.",
  halt: "What went wrong.",
  trace: "Why.",
  guard: "Written as: forbid `PATTERN` in `GLOB`",
};
const CHANGED = "This changed on file while you were editing, so nothing is saved yet.";
const MERGED = `${CHANGED} The form now holds both changes. Check it, and save again.`;
const CLASHED = `${CHANGED} Your text is kept, with the file's below it. Saving again replaces the file's.`;

export function editDialog(lesson, act) {
  const fields = formFields(`edit.${lesson.id}`, HINTS, { ...lesson.fields, title: lesson.title });
  dialog("Edit the lesson", "Save", fields, merging(fields, (changes) => act(lesson.id, "edit", changes)));
}

export function rewordDialog(proposal, act) {
  const fields = formFields(`reword.${proposal.id}`, { rule: HINTS.heuristic }, proposal);
  const save = ({ values, was }) => act(proposal.id, "edit", { rule: values.rule, was: was.rule });
  dialog("Edit the proposal", "Save", fields, merging(fields, save));
}

/** Makes `save` skip a form with no change, and take in an edit that was made elsewhere meanwhile. */
function merging(fields, save) {
  return async (changes) => {
    if (!Object.keys(changes.values).length) return;
    try {
      await save(changes);
    } catch (error) {
      const { now, merged } = error.details ?? {};
      if (!merged) throw error;
      fields.catchUp(now, merged);
      throw new Error(Object.values(merged).includes(null) ? CLASHED : MERGED);
    }
  };
}

export function retireDialog(lesson, act) {
  const fields = formFields(`retire.${lesson.id}`, { reason: "Optional. It goes into the history." }, {});
  const submit = ({ values }) => act(lesson.id, "retire", values);
  dialog("Retire the lesson", "Retire", fields, submit, "It leaves recall and the docs. It stays on file, and you can bring it back.");
}

/** A form's fields, which start as `texts` or as the draft that was left under `key`. */
function formFields(key, hints, texts) {
  const draft = kept(`draft.${key}`, { values: {}, was: {} });
  const left = draft.read();
  const all = Object.entries(hints).map(([name, hint]) => field(name, hint));
  for (const one of all) {
    one.was = left.was[one.name] ?? texts[one.name] ?? "";
    one.input.value = left.values[one.name] ?? one.was;
    one.input.addEventListener("input", () => draft.write(changes()));
  }
  const discardButton = h("button", { type: "button", onclick: discard }, "Discard it");
  const hasDraft = Object.keys(left.values).length > 0;
  const reminder = hasDraft && h(".callout.plain", h("p", "This is the text that you left unsaved."), h(".actions", discardButton));

  function changes() {
    const changed = all.filter((one) => one.input.value !== one.was);
    const byName = (text) => Object.fromEntries(changed.map((one) => [one.name, text(one)]));
    return { values: byName((one) => one.input.value), was: byName((one) => one.was) };
  }

  function discard() {
    for (const one of all) one.input.value = one.was = texts[one.name] ?? "";
    draft.clear();
    reminder.remove();
    all[0].input.focus();
  }

  /** Take in what is on file `now`. `merged` holds the fields that both sides changed; null is a clash. */
  function catchUp(now, merged) {
    for (const one of all) {
      const onFile = now[one.name] ?? "";
      if (one.input.value === one.was) one.input.value = onFile;
      else one.input.value = merged[one.name] ?? one.input.value;
      fill(one.rival, one.name in merged && `On file now: ${onFile || "nothing"}`);
      one.was = onFile;
    }
    draft.write(changes());
    all.find((one) => one.name in merged)?.node.scrollIntoView();
  }

  return { nodes: all.map((one) => one.node), reminder, changes, catchUp, forget: draft.clear };
}

function field(name, hint) {
  const isRule = name === "heuristic" || name === "rule";
  const input = h("textarea", { name, rows: isRule ? 3 : 1, required: isRule, "aria-label": name });
  const rival = h("small.on-file");
  const node = h("label", h("span", h("strong", name), h("small", hint)), input, rival);
  return { name, node, input, rival, was: "" };
}

function dialog(title, verb, fields, submit, about = "") {
  const refusal = h("div");
  const save = h("button.primary", verb);
  const cancel = h("button", { type: "button", onclick: () => node.close() }, "Cancel");
  const footer = h("footer", fields.reminder, refusal, h(".actions", save, cancel));
  const form = h("form", { onsubmit, onkeydown }, h("h2", title), about && h("p.soft", about), fields.nodes, footer);
  const node = h("dialog", { "aria-label": title, onclose: () => node.remove() }, form);

  // A field is one line on file, so Enter has no line to add.
  function onkeydown(event) {
    if (event.key !== "Enter" || event.isComposing || !event.target.matches("textarea")) return;
    event.preventDefault();
    if (!event.repeat) form.requestSubmit();
  }

  async function onsubmit(event) {
    event.preventDefault();
    if (save.ariaBusy) return;
    save.ariaBusy = "true";
    try {
      await submit(fields.changes());
      fields.forget();
      node.close();
      if (document.activeElement.closest("article") === null) document.querySelector("article")?.focus();
    } catch (error) {
      fill(refusal, failed(error));
      save.ariaBusy = null;
    }
  }

  document.body.append(node);
  node.showModal();
}
