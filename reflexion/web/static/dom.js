// Building the page. A string always becomes a text node, so nothing on file is ever markup.

/** `h("a.row.wide", {href, onclick}, ...children)`. The attributes are optional. */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag || "div");
  node.classList.add(...classes.filter(Boolean));
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (name.startsWith("--")) node.style.setProperty(name, value);
    else if (value != null && value !== false) node.setAttribute(name, value === true ? "" : value);
  }
  return fill(node, children);
}

/** Replace the children. Falsy ones are left out, so that `condition && child` works. */
export function fill(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return node;
}

/** As `fill`, but keyboard focus stays on the link or button that had it. */
export function refill(node, ...children) {
  const name = (control) => control.getAttribute("href") ?? control.dataset.key ?? control.textContent;
  const focused = node.contains(document.activeElement) && name(document.activeElement);
  fill(node, children);
  if (focused === false) return;
  const same = [...node.querySelectorAll("a, button")].find((control) => name(control) === focused);
  (same ?? node).focus({ preventScroll: true });
}

/** Text with its `code spans` set as code. */
export function prose(text) {
  const parts = String(text ?? "").split(/(?<!`)(`+)(?!`)(.+?)(?<!`)\1(?!`)/);
  return parts.map((part, at) => [part, null, at % 3 === 2 && h("code", part.trim())][at % 3]);
}

export const pre = (text, kind = "") => h(`pre.${kind}`, { tabindex: 0 }, text);
export const badge = (text, tone = text) => h("span.badge", { "data-tone": tone }, text);
const STATUS_WORDS = { proven: "trusted", graduated: "binding" };
export const statusWord = ({ status, dead_end }) => (dead_end ? "dead end" : (STATUS_WORDS[status] ?? status));
export const status = (lesson) => badge(statusWord(lesson), lesson.dead_end ? "dead end" : lesson.status);
export const link = (view, id, ...text) => h("a", { href: `#/${view}/${encodeURIComponent(id)}` }, text);
export const number = (value) => value.toLocaleString("en", { maximumFractionDigits: 1 });
export const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
export const facts = (...parts) => h(".facts", parts.filter(Boolean).map((part) => h("span", part)));
export const section = (title, ...body) => h("section", h("h2", title), body);
export const failed = (error) => h("p.callout.bad", { role: "alert" }, prose(error.message ?? error));

export function dots(builds) {
  const label = `Builds: ${builds.map((ok) => (ok ? "passed" : "failed")).join(", ")}`;
  const marks = builds.map((ok) => h(ok ? "i.passed" : "i"));
  return builds.length && h("span.dots", { role: "img", "aria-label": label, title: label }, marks);
}

export function empty(title, advice, ...commands) {
  return h(".empty", h("h2", title), h("p", prose(advice)), commands.map((text) => pre(text, "command")));
}

/** The name of the window's event that says: the server is back, so ask again. */
export const RETRY = "retry";

/** A fold whose content is made, or fetched, when it is first opened. */
export function fold(summary, content) {
  const node = h("details", h("summary", summary));
  let body = null;
  function retryLater(error) {
    addEventListener(RETRY, open, { once: true });
    return failed(error);
  }
  async function open() {
    const made = await Promise.resolve().then(content).catch(retryLater);
    body?.remove();
    node.append((body = made));
  }
  node.addEventListener("toggle", open, { once: true });
  return node;
}

export function when(at) {
  const date = new Date(at);
  if (Number.isNaN(date.getTime())) return "";
  const year = date.getFullYear() === new Date().getFullYear() ? undefined : "numeric";
  const shape = { year, month: "short", day: "numeric", hour: "2-digit", minute: "2-digit", hour12: false };
  return h("time", { datetime: at }, date.toLocaleString("en", shape));
}

export function duration(seconds) {
  if (seconds < 60) return `${number(seconds)} s`;
  return `${Math.floor(seconds / 60)} min ${Math.floor(seconds % 60)} s`;
}

let toastTimer;
export function toast(...lines) {
  const node = fill(document.getElementById("toast"), lines.map((line) => h("p", prose(line))));
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => fill(node), 7000);
}
