// A double click on an action is one action, whatever has taken the button's place meanwhile.

import { h, toast } from "./dom.js";

const DOUBLE_CLICK_MS = 600;
const DOUBLE_CLICK_PIXELS = 4;
let pressed = null; // the last click, if it was on an action

/** A button that runs an action and reports its refusal. No other starts until it ends or is redrawn. */
export function actionButton(selector, label, run, key = label) {
  async function onclick({ target }) {
    if (document.querySelector("article button[aria-busy]")) return;
    target.ariaBusy = "true";
    try {
      await run();
    } catch (error) {
      toast(error.message);
    }
    target.ariaBusy = null;
  }
  return h(selector, { onclick, "data-key": key }, label);
}

/** Whether the click is the second half of a double click. Not every pointer counts its clicks. */
function repeats(first, click) {
  if (click.detail > 1) return true;
  const distance = Math.hypot(click.clientX - first.x, click.clientY - first.y);
  const isSoon = click.timeStamp - first.at < DOUBLE_CLICK_MS;
  return click.target !== first.button && isSoon && distance <= DOUBLE_CLICK_PIXELS;
}

function dropRepeat(click) {
  if (!click.detail) return; // from the keyboard
  if (pressed && repeats(pressed, click)) {
    click.preventDefault();
    click.stopPropagation();
    return;
  }
  const button = click.target.closest(".actions button");
  pressed = button && { button, x: click.clientX, y: click.clientY, at: click.timeStamp };
}

addEventListener("click", dropRepeat, { capture: true });
addEventListener("keydown", () => (pressed = null), { capture: true }); // typing parts two clicks
