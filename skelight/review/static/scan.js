// The page of one input: its viewer, with marks, undo and saving.

import { inTurn, request, tell } from "./api.js";
import { Corrections } from "./corrections.js";
import { button, byId, onKeys } from "./dom.js";
import { People } from "./people.js";
import { unpack } from "./unpack.js";
import { startViewer } from "./viewer.js";

const key = (sessionStorage.current = new URLSearchParams(location.search).get("key"));
const viewer = startViewer();
const corrections = new Corrections(viewer, edit);
const people = new People(viewer, edit, key);
let status;

/** Parts are numbered afresh by each edit, so one that was asked for during another is dropped. */
function edit(command) {
  const seen = status.revision;
  return inTurn(() => seen === status.revision && send(command));
}

async function show(response) {
  const scene = unpack(await response.arrayBuffer());
  people.stop();
  corrections.cancel();
  byId("summary").innerHTML = scene.summary; // markup.py has escaped all text in it
  viewer.show(scene);
  people.show(scene);
  showStatus(scene.status);
}

function showStatus(fresh) {
  status = fresh;
  const count = status.edits.length;
  const edits = `${count} edit${count === 1 ? "" : "s"}`;
  byId("saved").textContent = status.isSaved
    ? count
      ? `${edits}, saved`
      : ""
    : `${edits}, not yet in the tables`;
  byId("undo").disabled = count === 0;
  byId("redo").disabled = !status.canRedo;
  byId("save").disabled = status.isSaved;
  byId("accept").ariaPressed = status.mark === "accepted";
  byId("reject").ariaPressed = status.mark === "rejected";
}

async function send(command) {
  try {
    await show(await request("edit", { key }, { edit: command, revision: status.revision }));
  } catch (error) {
    people.putBack();
    throw error;
  }
}

/** Post a command that leaves the scene as it is. Returns whether there was nothing to tell. */
async function post(route, command) {
  try {
    const notes = await (await request(route, { key }, command)).json();
    tell("note", notes.join(" "));
    return notes.length === 0;
  } finally {
    const fresh = await (await request("status", { key })).json();
    showStatus({ ...fresh, revision: status.revision });
  }
}

async function save(force = false) {
  try {
    await post("save", { force });
  } catch (error) {
    if (force || status.changedByHand.length === 0) throw error;
    const files = status.changedByHand.join(", ");
    const insist = button("Set aside and save", () => inTurn(() => save(true)));
    tell("error", `Saving would replace what was changed by hand: ${files}. `, insist);
  }
}

async function step(by) {
  const listed = JSON.parse(sessionStorage.order ?? "[]");
  const order = listed.includes(key) ? listed : await (await request("order")).json();
  const other = order[order.indexOf(key) + by];
  location.href = other ? `./scan?key=${other}` : "./";
  await new Promise(() => {}); // keys that are pressed from now on were not meant for this scan
}

/** Mark the scan and go on to the next, or take back a mark that it has. */
async function mark(value) {
  const isNew = status?.mark !== value;
  if ((await post("mark", { mark: isNew ? value : null })) && isNew) await step(1);
}

const actions = {
  previous: ["p", () => step(-1)],
  next: ["n", () => step(1)],
  accept: ["a", () => mark("accepted")],
  reject: ["r", () => mark("rejected")],
  undo: ["Ctrl+z", () => send("undo")],
  redo: ["Ctrl+y", () => send("redo")],
  save: ["Ctrl+s", () => save()],
};
for (const [id, [shortcut, action]] of Object.entries(actions)) {
  byId(id).onclick = () => inTurn(action);
  onKeys(document, { [shortcut]: () => inTurn(action) });
}
tell("note", "Reading the scan…");
inTurn(async () => show(await request("scene", { key })));
