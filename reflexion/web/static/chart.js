// Stacked columns. They are plain elements in a grid, so they scale and take the keyboard.

import { h, number } from "./dom.js";

/** `parts(item)` gives a column's stack from the bottom, as [tone, value]; `say(item)` its reading; `label(item)` its place. */
export function columns(items, { parts, say, label, legend }) {
  const highest = Math.max(...items.map((item) => parts(item).reduce((sum, [, value]) => sum + value, 0)));
  const step = Math.max(1, Math.ceil(highest / 5));
  const ticks = Math.max(2, Math.ceil(highest / step));
  const reading = h("p.reading", { "aria-hidden": "true" }, say(items.at(-1)));

  const column = (item, at) => {
    const read = () => (reading.textContent = say(item));
    const stack = parts(item).filter(([, value]) => value);
    return h(
      ".column",
      { role: "img", "aria-label": say(item), tabindex: at === items.length - 1 ? 0 : -1, onpointerenter: read, onfocus: read },
      stack.length ? stack.map(([tone, value]) => h("i", { "data-series": tone, "--share": value / (ticks * step) })) : h("i.zero"),
    );
  };
  const onkeydown = ({ key, target }) =>
    ({ ArrowLeft: target.previousElementSibling, ArrowRight: target.nextElementSibling })[key]?.focus();

  return h(
    "figure.chart",
    h(".legend", Object.entries(legend).map(([tone, text]) => h("span", h("i", { "data-series": tone }), text))),
    h(
      ".plot",
      h(".grid", { "aria-hidden": "true" }, Array.from({ length: ticks + 1 }, (_, at) => h("div", h("span", number((ticks - at) * step))))),
      h(".columns", { onkeydown }, items.map(column)),
    ),
    h(".axis", h("span", label(items[0])), h("span", label(items.at(-1)))),
    reading,
  );
}
