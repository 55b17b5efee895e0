// Talking to server.py, and telling the user how it went.

import { byId } from "./dom.js";

/** Fetch a route for an input. With a `command` it is posted. A refusal throws with its cause. */
export async function request(route, query, command) {
  const options = command && { method: "POST", body: JSON.stringify(command) };
  const response = await fetch(`./${route}?${new URLSearchParams(query)}`, options).catch(() => {
    throw new Error("skelight view has stopped. Start it again: no mark or edit was lost.");
  });
  if (!response.ok) throw new Error(await response.text());
  return response;
}

/** Show a line under the header. `kind` is "note", "prompt" or "error". */
export function tell(kind, ...content) {
  byId("message").className = kind;
  byId("message").replaceChildren(...content.filter(Boolean));
}

// A page that the browser's Back button brings out of its cache would show old marks and edits.
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());

let queue = Promise.resolve();
let waiting = 0;

/** Run a task after those before it, so that quick keys act in order. Its failure is shown. */
export function inTurn(task) {
  document.body.ariaBusy = ++waiting > 0;
  queue = queue
    .then(task)
    .catch((error) => tell("error", error.message[0].toUpperCase() + error.message.slice(1)))
    .finally(() => (document.body.ariaBusy = --waiting > 0));
  return queue;
}
