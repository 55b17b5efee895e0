// A scene beside its tables, linked both ways. It brings viewer.html to life.

import { VIEWS } from "./camera.js";
import { button, byId, element, onKeys, swatch } from "./dom.js";
import { coloursOf, pointAt } from "./shapes.js";
import { savePicture, scaleBar } from "./snapshot.js";
import { Stage } from "./stage.js";
import { PartTable, figureList } from "./tables.js";

const SWATCH_SAMPLES = 32; // of a layer's colours, of which its swatch shows the first few
const capitalised = (text) => text[0].toUpperCase() + text.slice(1);

export class Viewer {
  /** Called when the chosen row or the open table changes. */
  onChoice = () => {};
  /** If it is set, it gets the next hits and rows, which are then not chosen. */
  intercept = null;
  table = null;
  row = -1;
  #switched = new Map();

  constructor() {
    this.stage = new Stage(byId("canvas"));
    this.stage.onClick = (hit) => this.#click(hit);
    this.stage.onHover = (hit, x, y) => this.#hover(hit, x, y);
    this.stage.onDraw = () => this.#showScale();
    const look = (view) => () => {
      this.stage.camera.look(...VIEWS[view]);
      this.stage.frame();
    };
    const colouring = byId("colouring");
    byId("views").append(
      ...Object.keys(VIEWS).map((view) => button(capitalised(view), look(view))),
    );
    byId("whole").onclick = () => this.stage.frame(true);
    byId("picture").onclick = () =>
      savePicture(this.stage, this.scene, this.scene.colourings[colouring.value]);
    colouring.onchange = () => this.#colour();
    byId("find").oninput = () => this.intercept || this.#find();
    byId("find").onkeydown = ({ key }) => key === "Enter" && this.#find();
    onKeys(document, {
      Escape: () => this.choose(this.table, -1),
      "/": () => byId("find").select(),
    });
  }

  /** Show a scene. If one was shown before, the view and the user's switches stay as they were. */
  show(scene) {
    const [former, colouring] = [this.scene, byId("colouring")];
    const [ways, way] = [Object.keys(scene.colourings), colouring.value];
    const target = former && this.toScan(this.stage.camera.target);
    this.scene = scene;
    for (const layer of scene.layers)
      layer.visible = this.#switched.get(layer.name) ?? layer.visible;
    this.stage.highlight(null, -1);
    colouring.replaceChildren(...ways.map((name) => new Option(name, name, false, name === way)));
    this.#colour();
    this.tables = {};
    for (const [name, data] of Object.entries(scene.tables))
      this.tables[name] = new PartTable(data, (row) => this.#chooseRow(name, row));
    const tab = ([name, { title, numbers }]) =>
      button(`${title} (${numbers.length})`, () => this.choose(name, -1), { name });
    byId("tabs").replaceChildren(...Object.entries(this.tables).map(tab));
    byId("note").textContent = scene.note;
    const table = this.table in this.tables ? this.table : Object.keys(this.tables)[0];
    this.table = null;
    this.choose(table, -1);
    if (former) this.stage.camera.centreOn(this.fromScan(target));
    else this.stage.frame();
  }

  /** Open a table and highlight one of its rows, or none for -1. `clicked` is where it was hit. */
  choose(name, row, clicked = null) {
    const table = this.tables[name];
    if (name !== this.table) {
      byId("table").replaceChildren(table.root);
      Object.assign(byId("find"), { placeholder: `Find a ${table.item}`, value: "" });
      for (const tab of byId("tabs").children) tab.ariaPressed = tab.name === name;
    }
    [this.table, this.row, this.clicked] = [name, row, clicked];
    byId("details").replaceChildren(row < 0 ? "" : figureList(table.columns, row));
    this.stage.highlight(name, row);
    this.onChoice();
    table.mark(row); // last, once the panel under the table has its height
  }

  /** A position of the viewer's frame, as the scan's own coordinates. */
  toScan(position) {
    const offset = position.clone().applyMatrix3(new THREE.Matrix3(...this.scene.axes));
    return offset.add(pointAt(this.scene.origin, 0)).toArray();
  }

  /** The inverse of `toScan`. */
  fromScan(coordinates) {
    const offset = pointAt(coordinates, 0).sub(pointAt(this.scene.origin, 0));
    return offset.applyMatrix3(new THREE.Matrix3(...this.scene.axes).transpose());
  }

  #chooseRow(table, row) {
    if (this.intercept) return this.intercept({ rows: { [table]: row } });
    this.choose(table, row);
    this.stage.frame();
  }

  #find() {
    const text = byId("find").value.trim();
    const row = this.tables[this.table].find(text);
    byId("find").ariaInvalid = text !== "" && row < 0;
    if (row >= 0) this.#chooseRow(this.table, row);
    else if (!this.intercept) this.choose(this.table, -1);
  }

  /**
   * The table and the row of a hit: its layer's own, or its object's while those are listed.
   * Within the chosen object, a hit gives the branch or the leaf.
   */
  #rowOf(hit) {
    if (!hit) return [this.table, -1];
    const rowIn = (table) => [table, hit.layer.rows[table]?.[hit.element] ?? -1];
    const isOtherObject = this.table === "objects" && ![-1, this.row].includes(rowIn("objects")[1]);
    const found = rowIn(isOtherObject ? "objects" : hit.layer.table);
    return found[1] < 0 ? [this.table, -1] : found;
  }

  #click(hit) {
    if (!this.intercept) return this.choose(...this.#rowOf(hit), hit && this.toScan(hit.position));
    if (!hit) return;
    const rows = Object.entries(hit.layer.rows).map(([table, own]) => [table, own[hit.element]]);
    this.intercept({ rows: Object.fromEntries(rows), position: this.toScan(hit.position) });
  }

  #hover(hit, x, y) {
    const [[table, row], tip, { canvas }] = [this.#rowOf(hit), byId("tip"), this.stage];
    canvas.classList.toggle("over", row >= 0);
    if ((tip.hidden = row < 0)) return;
    tip.replaceChildren(figureList(this.tables[table].listed, row));
    tip.style.left = `${Math.min(x + 16, canvas.clientWidth - tip.offsetWidth)}px`;
    tip.style.top = `${Math.min(y + 16, canvas.clientHeight - tip.offsetHeight)}px`;
  }

  #colour() {
    const way = byId("colouring").value;
    this.stage.setLayers(this.scene.layers, way, this.scene.size);
    const entry = ([colour, meaning]) => element("div", {}, swatch(colour), meaning);
    byId("key").replaceChildren(...this.scene.colourings[way].map(entry));
    byId("layers").replaceChildren(...this.scene.layers.map((layer) => this.#switch(layer, way)));
  }

  #switch(layer, way) {
    const onchange = ({ target }) => {
      this.#switched.set(layer.name, (layer.visible = target.checked));
      this.stage.redraw();
    };
    const colours = coloursOf(layer, way);
    const samples = Array.from({ length: SWATCH_SAMPLES }, (_, i) => {
      const start = 3 * Math.floor((i / SWATCH_SAMPLES) * (colours.length / 3));
      return `rgb(${colours.subarray(start, start + 3).join()})`;
    });
    const distinct = [...new Set(samples)].slice(0, 4);
    const stripes = distinct.map(
      (colour, i) => `${colour} 0 ${(100 * (i + 1)) / distinct.length}%`,
    );
    const box = element("input", { type: "checkbox", checked: layer.visible, onchange });
    return element("label", {}, box, swatch(`linear-gradient(90deg, ${stripes})`), layer.name);
  }

  #showScale() {
    if (!this.scene) return;
    const { width, text } = scaleBar(this.stage.camera, this.scene.unit);
    byId("scale").style.width = `${width}px`;
    byId("scale").textContent = text;
  }
}

/** Start the viewer, or say why it cannot. It is `window.viewer`, for scripts and for tests. */
export function startViewer() {
  try {
    return (window.viewer = new Viewer());
  } catch (error) {
    byId("stage").replaceChildren(element("p", { className: "warning" }, error.message));
    throw error;
  }
}
