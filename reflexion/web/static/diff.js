// A unified diff, a file at a time.

import { count, fill, h } from "./dom.js";

const LINES_AT_FIRST = 300;

export function diff(text) {
  const files = text.replace(/\n$/, "").split(/^(?=diff --git )/m);
  return h(".diffs", files.map(file));
}

function file(text) {
  const lines = text.replace(/\n$/, "").split("\n");
  const start = lines.findIndex((line) => line.startsWith("@@"));
  const head = start < 0 ? lines : lines.slice(0, start);
  const body = start < 0 ? lines.slice(1) : lines.slice(start);
  const name = head.findLast((line) => /^(\+\+\+ b|--- a)\//.test(line))?.slice(6) ?? lines[0];
  const total = (sign) => body.filter((line) => line[0] === sign).length;
  const row = (line) => h(`span.${{ "+": "added", "-": "removed", "@": "hunk" }[line[0]] ?? ""}`, `${line}\n`);
  const code = h("pre", { tabindex: 0 }, h("code", body.slice(0, LINES_AT_FIRST).map(row)));
  const showAll = (event) => {
    fill(code.firstChild, body.map(row));
    event.target.remove();
    code.focus();
  };
  return h(
    "figure.diff",
    h("figcaption", h("span", name), h("ins", `+${total("+")}`), h("del", `−${total("-")}`)),
    code,
    body.length > LINES_AT_FIRST && h("button.quiet", { onclick: showAll }, `Show all ${count(body.length, "line")}`),
  );
}
