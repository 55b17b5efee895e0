// The buttons that correct a curve skeleton. Each asks for what it needs, and sends one edit.

import { tell } from "./api.js";
import { button, byId, element, onKeys } from "./dom.js";

export class Corrections {
  /** `edit` gets a record as `Skeleton.edited` takes it. */
  constructor(viewer, edit) {
    Object.assign(this, {
      viewer,
      edit,
      bar: element("div", { id: "corrections", className: "bar" }),
    });
    byId("details").after(this.bar);
    viewer.onChoice = () => this.#offer();
    onKeys(document, {
      Escape: () => this.cancel(),
      Delete: () => this.bar.querySelector("[name=Remove]")?.click(),
    });
  }

  /** Stop waiting for an answer. */
  cancel() {
    this.viewer.intercept = this.viewer.stage.accepts = null;
    tell("note");
  }

  #offer() {
    const { scene, table, row, tables, clicked } = this.viewer;
    if ((this.bar.hidden = !scene.correctable || scene.kind !== "curve")) return;
    const moveRoot = async () => {
      const { at } = await this.#ask("Click the stem where the root belongs.", "branches", {
        place: true,
      });
      return { edit: "move_root", at };
    };
    const actions = {
      ...(row >= 0 && this[table](tables[table].numbers[row], row)),
      "Move root…": moveRoot,
    };
    const run = (action) => async () => {
      this.cancel();
      this.edit(await action());
    };
    const buttons = Object.entries(actions).map(([name, action]) =>
      button(name, run(action), { name }),
    );
    this.beyond = element("input", { type: "checkbox" });
    const hidden = !(table === "branches" && row >= 0 && clicked);
    const scope = element("label", { hidden }, this.beyond, "only beyond the clicked place");
    const hint = element("small", { hidden: row >= 0 }, "Choose a part to correct it.");
    this.bar.replaceChildren(...buttons, scope, hint);
  }

  // For each table, the actions on the row that has a number, by their buttons' labels.

  branches(branch) {
    const { clicked, tables } = this.viewer;
    const stretch = (edit) => () => ({ edit, branch, ...(this.beyond.checked && { at: clicked }) });
    return {
      Remove: stretch("remove_branch"),
      "Attach to…": async () => {
        const { number, at } = await this.#ask(
          `Click where branch ${branch} grows from.`,
          "branches",
        );
        return { edit: "attach_branch", branch, to: number, at };
      },
      "Make leaf": stretch("branch_to_leaf"),
      [`Split off as ${tables.objects.item}`]: stretch("split_object"),
    };
  }

  leaves(leaf, row) {
    const onIt = async (text) => (await this.#ask(text, "leaves", { place: true, row })).at;
    return {
      Remove: () => ({ edit: "remove_leaf", leaf }),
      "Attach to…": async () => {
        const { number, at } = await this.#ask(`Click where leaf ${leaf} grows from.`, "branches");
        return { edit: "attach_leaf", leaf, to: number, at };
      },
      "Merge with…": async () => {
        const { number } = await this.#ask(
          `Choose the leaf that is part of leaf ${leaf}.`,
          "leaves",
        );
        return { edit: "merge_leaves", leaf, other: number };
      },
      "Split…": async () => ({
        edit: "split_leaf",
        leaf,
        at: await onIt(`Click the blade that keeps the number ${leaf}.`),
        other_at: await onIt("Now click the other blade."),
      }),
      "Make stem": () => ({ edit: "leaf_to_branch", leaf }),
    };
  }

  objects(number) {
    const { item } = this.viewer.tables.objects;
    return {
      Remove: () => ({ edit: "remove_object", number }),
      "Merge with…": async () => {
        const answer = await this.#ask(
          `Choose the ${item} that is part of ${item} ${number}.`,
          "objects",
        );
        return { edit: "merge_objects", number, other: answer.number };
      },
    };
  }

  /**
   * Wait for the user to choose a row of a table, or a certain `row`; with `place`, in the scene.
   * It gives that row's `number`, and the position `at` if it was a click in the scene.
   */
  #ask(text, table, { place = false, row } = {}) {
    const { viewer } = this;
    const fits = (chosen) => chosen >= 0 && chosen === (row ?? chosen);
    tell(
      "prompt",
      text,
      place ? " " : " Its row or its number will do too. ",
      button("Cancel", () => this.cancel()),
    );
    viewer.stage.accepts = (layer, part) => fits(layer.rows[table]?.[part]);
    return new Promise((resolve) => {
      viewer.intercept = ({ rows, position }) => {
        if (!fits(rows[table]) || (place && !position)) return;
        this.cancel();
        resolve({ number: viewer.tables[table].numbers[rows[table]], at: position });
      };
    });
  }
}
