// The canvas that three.js draws a scene on, and what the pointer and the keyboard do there.

import { Camera } from "./camera.js";
import { onKeys } from "./dom.js";
import { pick } from "./picking.js";
import { cornersOf, dispose, drawn, elementsOf, pointAt } from "./shapes.js";

const { AmbientLight, DirectionalLight, Fog, Scene } = THREE;
const CLICK_SLACK = 4; // pixels that the pointer may move in a click
const KEY_TURN = 10; // degrees
const KEY_PAN = 30; // pixels
const CLOSEST = 0.06; // of the scene's size: the narrowest view that a chosen part is framed in

/**
 * Its owner sets the handlers. Each gets a hit, `{layer, element, position}`, or null.
 * `onGrab` may return `{move, drop}`; `move` then gets the step by which the hit is dragged.
 */
export class Stage {
  onClick = () => {};
  onHover = () => {};
  onGrab = () => null;
  onDraw = () => {};
  /** If it is set, only the elements of layers that it is true for can be hit. */
  accepts = null;
  layers = [];
  /** The chosen part is drawn again in a scene of its own, in front of the faded rest. */
  #scenes = [new Scene(), new Scene()];
  #groups = [new Map(), new Map()];
  #press = null;
  #frameRequest = 0;
  #hoverRequest = 0;

  constructor(canvas) {
    this.canvas = canvas;
    this.renderer = new THREE.WebGLRenderer({ canvas, antialias: true });
    Object.assign(this.renderer, {
      autoClear: false,
      outputColorSpace: THREE.LinearSRGBColorSpace,
    });
    this.renderer.setClearColor("white");
    this.#scenes[0].fog = new Fog("white");
    this.lamps = this.#scenes.map((scene) => {
      const lamp = new DirectionalLight("white", 2);
      scene.add(lamp, new AmbientLight("white", 1.5));
      return lamp;
    });
    // These come before the camera's own listeners, so that a grip can keep it from turning.
    canvas.addEventListener("pointerdown", (event) => this.#down(event));
    canvas.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
    canvas.onpointermove = (event) => this.#move(event);
    canvas.onpointerup = canvas.onpointercancel = () => this.#up();
    canvas.onpointerleave = () => this.#hover(null);
    const camera = (this.camera = new Camera(canvas));
    this.#resize();
    new ResizeObserver(() => this.#resize()).observe(canvas);
    const step = (dx, dy) => (event) => {
      const [heading, elevation] = camera.angles;
      if (event.shiftKey) camera.pan(KEY_PAN * dx, KEY_PAN * dy);
      else camera.look(heading - KEY_TURN * dx, elevation + KEY_TURN * dy);
      this.redraw();
    };
    const zoom = (factor) => () => {
      camera.magnify(factor);
      this.redraw();
    };
    const arrows = {
      ArrowLeft: step(-1, 0),
      ArrowRight: step(1, 0),
      ArrowUp: step(0, -1),
      ArrowDown: step(0, 1),
    };
    onKeys(canvas, { ...arrows, "+": zoom(1.25), "=": zoom(1.25), "-": zoom(0.8) });
  }

  /** Show `layers`, coloured in a `way`, in a scene that is `size` across. */
  setLayers(layers, way, size) {
    for (const groups of this.#groups) groups.forEach(dispose);
    this.#groups = [new Map(), new Map()];
    Object.assign(this, { layers, way, size });
    this.camera.distance = 4 * size;
    this.camera.look(...this.camera.angles);
    for (const layer of layers) this.rebuild(layer);
  }

  /** Highlight a row of a table, or nothing for -1. */
  highlight(table, row) {
    this.chosen = row < 0 ? null : [table, row];
    for (const layer of this.layers) this.#place(1, layer, this.#chosenIn(layer));
    this.redraw();
  }

  /** Draw a layer again, after its positions or its opacity changed. */
  rebuild(layer) {
    this.#place(
      0,
      layer,
      Uint32Array.from({ length: layer.count }, (_, element) => element),
    );
    this.#place(1, layer, this.#chosenIn(layer));
    this.redraw();
  }

  redraw() {
    this.#hover(null);
    this.#frameRequest ||= requestAnimationFrame(() => this.draw());
  }

  draw() {
    const { renderer, camera } = this;
    cancelAnimationFrame(this.#frameRequest);
    this.#frameRequest = 0;
    // A fog that begins far behind the camera is equally thick everywhere.
    const [near, far] = this.chosen ? [-1000, 720] : [1000, 2000];
    Object.assign(this.#scenes[0].fog, {
      near: near * camera.distance,
      far: far * camera.distance,
    });
    renderer.clear();
    this.#scenes.forEach((scene, i) => {
      this.lamps[i].position.set(-0.35, 0.45, 0.82).applyQuaternion(camera.quaternion);
      for (const [{ visible, spacing, width }, group] of this.#groups[i]) {
        group.visible = visible;
        group.children[0].material.size = THREE.MathUtils.clamp(
          spacing * camera.zoom,
          width,
          3 * width,
        );
      }
      renderer.clearDepth();
      renderer.render(scene, camera);
    });
    this.onDraw();
  }

  /** Fill the view with the chosen part, or with all that matters. */
  frame(isWhole = !this.chosen) {
    this.#resize(); // the page may have been laid out anew since the last frame
    const groups = this.#groups[isWhole ? 0 : 1]
      .values()
      .filter((group) => group.userData.layer.framed);
    function* spheres({ userData: { layer, elements } }) {
      for (const element of elements)
        for (const row of cornersOf(layer, element))
          yield [pointAt(layer.positions, row), layer.radii?.[row] ?? 0];
    }
    this.camera.frame(groups.flatMap(spheres), CLOSEST * this.size);
    if (!isWhole) this.camera.magnify(0.7);
    this.redraw();
  }

  /** What is under a CSS pixel, or null. */
  hitAt(x, y) {
    const sets = this.#groups
      .toReversed()
      .map((groups) => [...groups.values()].map((group) => group.userData));
    return pick(this.camera, x, y, sets, this.accepts ?? (() => true));
  }

  #chosenIn(layer) {
    return this.chosen ? elementsOf(layer, ...this.chosen) : [];
  }

  #place(scene, layer, elements) {
    const groups = this.#groups[scene];
    if (groups.has(layer)) dispose(groups.get(layer));
    groups.delete(layer);
    if (elements.length)
      this.#scenes[scene].add(groups.set(layer, drawn(layer, this.way, elements)).get(layer));
  }

  #resize() {
    const { clientWidth, clientHeight } = this.canvas;
    if (clientWidth === 2 * this.camera.right && clientHeight === 2 * this.camera.top) return;
    this.renderer.setDrawingBufferSize(clientWidth, clientHeight, devicePixelRatio);
    this.camera.resize(clientWidth, clientHeight);
    this.redraw();
  }

  /** Say what is at a pixel once the pointer rests there, since looking takes time. */
  #hover(pixel) {
    clearTimeout(this.#hoverRequest);
    if (pixel)
      this.#hoverRequest = setTimeout(() => this.onHover(this.hitAt(...pixel), ...pixel), 40);
    else this.onHover(null);
  }

  #down(event) {
    const start = [event.offsetX, event.offsetY];
    const isPlain = event.button === 0 && !event.shiftKey && event.isPrimary;
    const hit = isPlain ? this.hitAt(...start) : null;
    this.#press = { start, hit, hasMoved: !isPlain, grip: this.onGrab(hit) };
    if (!this.#press.grip) return;
    event.stopImmediatePropagation();
    this.canvas.setPointerCapture(event.pointerId);
  }

  #move({ offsetX, offsetY }) {
    const press = this.#press;
    if (!press) return this.#hover([offsetX, offsetY]);
    const [dx, dy] = [offsetX - press.start[0], offsetY - press.start[1]];
    press.hasMoved ||= Math.hypot(dx, dy) > CLICK_SLACK;
    if (press.hasMoved) press.grip?.move(this.camera.stepOf(dx, dy));
    this.redraw();
  }

  #up() {
    const press = this.#press;
    this.#press = null;
    if (press?.hasMoved) press.grip?.drop();
    else if (press) this.onClick(press.hit);
  }

  #wheel(event) {
    event.preventDefault();
    event.stopImmediatePropagation(); // the camera's own controls zoom about the middle
    const pixels = event.deltaY * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30);
    const { camera } = this;
    camera.magnify(
      Math.exp(-0.0015 * pixels),
      event.offsetX - camera.right,
      event.offsetY - camera.top,
    );
    this.redraw();
  }
}
