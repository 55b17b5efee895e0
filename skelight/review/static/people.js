// Dragging a person's joints, and playing their rig's clips. Python poses the skin for each frame.

import { request, tell } from "./api.js";
import { button, byId, element } from "./dom.js";

const SKIN = "Skin"; // as in skins.py
const ROOM = 0.75; // the zoom while a clip plays, which leaves room for raised arms and jumps

export class People {
  /** Sets back what a drag moved. */
  putBack = () => {};
  /** Sets back what a clip changed, while one plays. */
  #restore = null;

  constructor(viewer, edit, key) {
    Object.assign(this, { viewer, edit, key, stage: viewer.stage });
    this.clip = element("select", { ariaLabel: "Clip" });
    this.toggle = button("Play", () => (this.#restore ? this.stop() : this.#play()));
    const hint = element("small", {}, "Drag a joint to move it.");
    this.bar = element("div", { className: "bar", hidden: true }, this.toggle, this.clip, hint);
    byId("details").after(this.bar);
    this.stage.onGrab = (hit) =>
      hit?.layer.nodes && hit.layer.shape === "spheres" && viewer.scene.correctable
        ? this.#grip(hit)
        : null;
  }

  show({ clips }) {
    const chosen = this.clip.value;
    this.clip.replaceChildren(
      ...clips.map((name) => new Option(name, name, false, name === chosen)),
    );
    this.bar.hidden = clips.length === 0;
    this.putBack = () => {};
  }

  stop() {
    this.#restore?.();
    this.#restore = null;
    this.toggle.textContent = "Play";
  }

  #grip({ element: joint, position }) {
    const { stage, viewer } = this;
    let moved = position;
    const place = (point) => {
      for (const layer of stage.layers.filter(({ nodes }) => nodes)) {
        layer.nodes.forEach(
          (node, row) => node === joint && point.toArray(layer.positions, 3 * row),
        );
        stage.rebuild(layer);
      }
    };
    this.putBack = () => place(position);
    return {
      move: (step) => place((moved = step.add(position))),
      drop: async () => {
        await this.edit({ edit: "move_joint", joint, position: viewer.toScan(moved) });
        viewer.choose("joints", joint);
      },
    };
  }

  async #play() {
    const { stage } = this;
    const skin = stage.layers.find(({ name }) => name === SKIN);
    const before = stage.layers.map((layer) => [layer, { ...layer }]);
    this.viewer.choose(this.viewer.table, -1);
    for (const layer of stage.layers) layer.visible = layer === skin;
    const restore = (this.#restore = () => {
      for (const [layer, fields] of before) Object.assign(layer, fields);
      stage.camera.magnify(1 / ROOM);
      stage.rebuild(skin);
    });
    stage.camera.magnify(ROOM);
    this.toggle.textContent = "Stop";
    try {
      for (const start = performance.now(); ; await new Promise(requestAnimationFrame)) {
        const query = {
          key: this.key,
          clip: this.clip.value,
          seconds: (performance.now() - start) / 1000,
        };
        const positions = new Float32Array(await (await request("pose", query)).arrayBuffer());
        if (this.#restore !== restore) return;
        stage.rebuild(Object.assign(skin, { positions, opacity: 1 }));
      }
    } catch (error) {
      this.stop();
      tell("error", error.message);
    }
  }
}
