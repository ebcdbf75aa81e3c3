// Keys that act wherever the focus is, unless the person is typing or a form is open.

/** While `node` is on the page, each key runs its action. Holding a key down counts once. */
export function shortcuts(node, actions) {
  addEventListener("keydown", (event) => {
    const isPlain = !(event.ctrlKey || event.metaKey || event.altKey || event.repeat);
    const isTyping = event.target.matches("textarea") || document.querySelector("dialog");
    if (!isPlain || isTyping || !node.isConnected || !Object.hasOwn(actions, event.key)) return;
    event.preventDefault();
    actions[event.key]();
  });
}
