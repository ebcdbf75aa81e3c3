// Talking to the server.

const FIRST_SERVER_FAULT = 500;
let isOutOfStep = false; // a request was lost, so some part of the page may show its error

// The token is in a cookie by now. In the address it would be copied along with a link.
if (location.search) history.replaceState(history.state, "", location.pathname + location.hash);

/** A GET, or with a body a POST. A refusal is thrown with the server's own words and `details`. */
export async function api(path, body) {
  const post = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(`/api/${path}`, body && post).catch(lost);
  if (response.ok) return response.json().catch(lost);
  if (response.status >= FIRST_SERVER_FAULT) isOutOfStep = true;
  if (response.status === 413) throw new Error("That is past the limit of 2 MB. Paste the end of it.");
  const refusal = await response.json().catch(() => ({}));
  const message = refusal.error ?? `The server answered ${response.status}. Its terminal may say why.`;
  throw Object.assign(new Error(message), { details: refusal });
}

function lost() {
  isOutOfStep = true;
  throw new Error("The server does not answer. Start it again with `reflexion ui`, and open the address that it prints.");
}

/** Whether a request was lost since the last call. */
export function takeLoss() {
  const was = isOutOfStep;
  isOutOfStep = false;
  return was;
}

/** Makes `load` run once at a time. Calls that come meanwhile are answered by one more run. */
export function serial(load) {
  let running = Promise.resolve();
  let waiting = null;
  return () =>
    (waiting ??= running.then(() => {
      waiting = null;
      running = load();
      return running;
    }));
}
