// A list beside the item that is open. A narrow window shows one of the two.

import { h, link, refill } from "./dom.js";
import { kept } from "./kept.js";
import { shortcuts } from "./keys.js";
import { listPlace, readerPlace } from "./places.js";

export function panes(view, label, ...controls) {
  const list = h(".rows", { tabindex: -1 });
  const detail = h("article", { tabindex: -1 });
  const back = h(".back", link(view, "", `← All ${label.toLowerCase()}`));
  const side = h("section.side", { "aria-label": label, onkeydown: move }, controls, list);
  const reader = h(".reader", back, detail);
  const node = h(".panes", side, reader);
  const places = { list: listPlace(view, list), reader: readerPlace(view, reader, detail) };
  const lastOpen = kept(`${view}.open`, "");
  let current = "";
  let chosen = ""; // the id in the address; without one, `pick` says which item is open
  let show; // draws the open item

  function move(event) {
    const by = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!by || event.target.value?.includes("\n")) return;
    const stops = [...side.querySelectorAll("textarea, .row, .more")];
    event.preventDefault();
    const at = stops.indexOf(event.target);
    (at < 0 ? list.querySelector(".row") : stops[at + by])?.focus();
  }

  // Only one row is a tab stop, so that Tab leads from the list to the open item.
  function mark() {
    const rows = [...list.querySelectorAll(".row")];
    const opened = rows.find((row) => row.dataset.id === current);
    for (const row of rows) {
      row.ariaCurrent = row === opened ? "true" : null;
      row.tabIndex = row === (opened ?? rows[0]) ? 0 : -1;
    }
  }

  /** Whether the person chose the item, or it is only the first in the list. */
  function setChosen(isChosen) {
    const was = node.classList.contains("chosen");
    node.classList.toggle("chosen", isChosen);
    places.list.restore();
    places.reader.restore();
    if (side.offsetParent === null) detail.focus({ preventScroll: true });
    else if (reader.offsetParent === null && was) list.querySelector("[aria-current]")?.focus({ preventScroll: true });
  }

  function open(id) {
    chosen = id;
    setChosen(Boolean(id));
    show();
  }

  /** Open an item, or with "" the list. It is done at once, since the next key may act on it. */
  function go(id) {
    location.hash = `#/${view}/${id}`;
    open(id);
    list.querySelector("[aria-current]")?.scrollIntoView({ block: "nearest" });
  }

  function step(by) {
    const ids = [...list.querySelectorAll(".row")].map((row) => row.dataset.id);
    const id = ids[ids.indexOf(current) + by];
    if (id) go(id);
  }

  function close() {
    if (side.offsetParent === null) go("");
    else list.querySelector("[aria-current]")?.focus();
  }

  shortcuts(node, { j: () => step(1), k: () => step(-1), Escape: close });

  return {
    node,
    list,
    detail,
    row: (id, ...content) => h("a.row", { href: `#/${view}/${id}`, "data-id": id }, content),
    setRows(...rows) {
      places.list.note();
      refill(list, rows);
      mark();
      places.list.restore();
    },
    /** Which of the listed items to open. A new arrival does not displace the one being read. */
    pick: (ids) => chosen || (ids.includes(lastOpen.read()) ? lastOpen.read() : (ids[0] ?? "")),
    /** Start at the top and with the first item, as for another search. */
    rewind() {
      list.scrollTop = 0;
      places.list.forget();
      lastOpen.clear();
    },
    select(id) {
      if (id !== current) places.reader.turnTo(id);
      if (id) lastOpen.write(id);
      current = id;
      mark();
    },
    go,
    chosen: () => chosen,
    /** The id of the item that the person can read now, or "". */
    inSight: () => (reader.offsetParent === null ? "" : current),
    /** The view as the app drives it. `draw` draws the open item; `update` takes a new state. */
    asView(draw, update) {
      show = draw;
      return { node, open, update };
    },
  };
}
