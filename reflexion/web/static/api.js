// Talking to the server.

/** A GET, or with a body a POST. A refusal is thrown with the server's own words. */
export async function api(path, body) {
  const post = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(`/api/${path}`, body && post).catch(() => {
    throw new Error("The server does not answer. Start it again with `reflexion ui`.");
  });
  if (response.ok) return response.json();
  if (response.status === 413) throw new Error("That is past the limit of 2 MB. Paste the end of it.");
  const refusal = await response.json().catch(() => ({}));
  throw new Error(refusal.error ?? `The server answered ${response.status}. Its terminal may say why.`);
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
