// Sortable tables: those that Python wrote as HTML, and those of a scene's parts.

import { button, element, onKeys } from "./dom.js";

const PAGE = 200; // rows in the document at a time; a plot has tens of thousands of branches
const collator = new Intl.Collator("en", { numeric: true });
const isMissing = (value) => value === "" || Number.isNaN(value);

/** Sort `items` in place by their keys. Missing keys come last in either direction. */
function sortBy(items, keyOf, sign) {
  return items.sort((first, second) => {
    const [a, b] = [keyOf(first), keyOf(second)];
    if (isMissing(a) || isMissing(b)) return isMissing(a) - isMissing(b);
    return sign * (typeof a === "number" ? a - b : collator.compare(a, b));
  });
}

/** Let each heading's button call `sort(column, sign)`, with the other sign on a second click. */
function sortOnClick(headings, sort) {
  headings.forEach((heading, column) => {
    heading.firstChild.onclick = () => {
      const sign = heading.ariaSort === "ascending" ? -1 : 1;
      for (const other of headings) other.ariaSort = null;
      heading.ariaSort = sign > 0 ? "ascending" : "descending";
      sort(column, sign);
    };
  });
}

/** Make an HTML table sort by its cells' `data-key`. */
export function makeSortable(table) {
  const body = table.tBodies[0];
  sortOnClick([...table.tHead.querySelectorAll("th")], (column, sign) => {
    const keyOf = ({ cells: { [column]: cell } }) =>
      cell.matches(".number") ? parseFloat(cell.dataset.key) : cell.dataset.key;
    body.append(...sortBy([...body.rows], keyOf, sign));
  });
}

/** A value as `Heading.number` in figures.py writes it. */
export function numberText(column, row) {
  const value = column.values[row];
  if (typeof value === "string") return value;
  if (Number.isNaN(value)) return "";
  const scaled = value * column.factor;
  if (Math.abs(scaled) >= 10 ** (column.digits - 1)) return scaled.toFixed(0);
  const rounded = Number(scaled.toPrecision(column.digits));
  return rounded && Math.abs(rounded) < 1e-4 ? rounded.toExponential() : String(rounded);
}

/** A row's figures with their names and units. */
export function figureList(columns, row) {
  const items = columns
    .filter((column) => numberText(column, row))
    .map((column) => {
      const text = `${numberText(column, row)}${column.unit === "°" ? "" : " "}${column.unit}`;
      return element("div", {}, element("dt", {}, column.label), element("dd", {}, text.trim()));
    });
  return element("dl", { className: "figures" }, ...items);
}

/** One of the tables of part_tables.py. `onChoose` gets the row that the user chooses. */
export class PartTable {
  #first = 0;
  #chosen = -1;

  constructor(data, onChoose) {
    Object.assign(this, data, { onChoose, listed: data.columns.filter((column) => column.listed) });
    this.numbers = this.columns[0].values;
    this.order = Array.from(this.numbers.keys());
    const headings = this.listed.map(({ label, unit }) =>
      element("th", {}, element("button", {}, label, element("small", {}, unit))),
    );
    sortOnClick(headings, (column, sign) => {
      sortBy(this.order, (row) => this.listed[column].values[row], sign);
      this.#showFrom(0);
    });
    this.body = element("tbody", {
      tabIndex: 0,
      ariaLabel: `${this.title}: the arrow keys choose a row`,
    });
    const head = element("thead", {}, element("tr", {}, ...headings));
    this.pager = element("p", { className: "pager" });
    this.root = element("div", {}, element("table", {}, head, this.body), this.pager);
    const step = (by) => () => {
      const row = this.order[this.order.indexOf(this.#chosen) + by];
      if (row !== undefined) onChoose(row);
    };
    onKeys(this.body, { ArrowDown: step(1), ArrowUp: step(-1) });
    this.#showFrom(0);
  }

  /** The row that has this number, or whose name contains this text; or -1. */
  find(text) {
    if (/^\d+$/.test(text)) return this.numbers.indexOf(Number(text));
    const names = this.columns.find((column) => column.name === "name")?.values ?? [];
    return text ? names.findIndex((name) => name.toLowerCase().includes(text.toLowerCase())) : -1;
  }

  /** Mark a row, or none for -1, and bring it into sight. */
  mark(row) {
    this.#chosen = row;
    const place = this.order.indexOf(row);
    this.#showFrom(place < 0 ? this.#first : place - (place % PAGE));
    this.body.querySelector(".chosen")?.scrollIntoView({ block: "nearest" });
  }

  #showFrom(first) {
    this.#first = first;
    const line = (row) => {
      const cells = this.listed.map((column) => element("td", {}, numberText(column, row)));
      const className = row === this.#chosen ? "chosen" : "";
      return element("tr", { className, onclick: () => this.onChoose(row) }, ...cells);
    };
    const [count, last] = [this.order.length, Math.min(first + PAGE, this.order.length)];
    this.body.replaceChildren(...this.order.slice(first, last).map(line));
    this.pager.hidden = count <= PAGE;
    this.pager.replaceChildren(
      button("Earlier", () => this.#showFrom(first - PAGE), { disabled: first === 0 }),
      ` rows ${first + 1} to ${last} of ${count} `,
      button("Later", () => this.#showFrom(last), { disabled: last === count }),
    );
  }
}
