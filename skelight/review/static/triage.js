// The page of all inputs: step through them, and mark each.

import { inTurn, request, tell } from "./api.js";
import { byId, onKeys } from "./dom.js";
import { makeSortable } from "./tables.js";

const table = byId("scans");
const rows = table.tBodies[0].rows;
let current = null;

function choose(row) {
  if (!row) return;
  current?.classList.remove("chosen");
  (current = row).classList.add("chosen");
  Object.assign(row, { tabIndex: -1 }).focus({ preventScroll: true });
  row.scrollIntoView({ block: "nearest" });
}

function mark(value) {
  const row = current;
  if (value) choose(row.nextElementSibling);
  inTurn(async () => {
    const notes = await (await request("mark", { key: row.id }, { mark: value })).json();
    tell("note", notes.join(" "));
    const cell = row.querySelector(".review");
    cell.dataset.key = value ?? "";
    Object.assign(cell.firstChild, { className: value ?? "", textContent: value });
    if (value === "accepted" && cell.querySelector(".unsaved")) location.reload(); // it is saved now
  });
}

makeSortable(table);
choose(byId(sessionStorage.current) ?? rows[0]);
table.tBodies[0].onclick = ({ target }) => choose(target.closest("tr"));
const marks = { a: ["accept", "accepted"], r: ["reject", "rejected"], u: ["unmark", null] };
for (const [key, [id, value]] of Object.entries(marks)) {
  byId(id).onclick = () => mark(value);
  onKeys(document, { [key]: () => mark(value) });
}
const [next, previous] = ["next", "previous"].map(
  (way) => () => choose(current[`${way}ElementSibling`]),
);
onKeys(document, { ArrowDown: next, n: next, ArrowUp: previous, p: previous });
table.tBodies[0].onkeydown = ({ key, target }) =>
  key === "Enter" && target === current && current.querySelector("a")?.click();

// A scan's page steps through the scans in the order that they have here.
addEventListener("pagehide", () => {
  const order = [...rows].filter((row) => row.querySelector("a")).map((row) => row.id);
  Object.assign(sessionStorage, { order: JSON.stringify(order), current: current.id });
});
