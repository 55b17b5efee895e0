// The scale bar, and saving the view as a picture.

import { element } from "./dom.js";

const LONGEST_BAR = 140; // CSS pixels

/** A round length for the scale bar: its `width` in CSS pixels, and its `text`. */
export function scaleBar(camera, unit) {
  const most = LONGEST_BAR / camera.zoom;
  const power = 10 ** Math.floor(Math.log10(most));
  const length = power * ([5, 2].find((step) => step * power <= most) ?? 1);
  return { width: length * camera.zoom, text: `${Number(length.toPrecision(1))} ${unit}` };
}

/** Download the view as it is now, with its scale bar and its `key` but none of the controls. */
export function savePicture(stage, scene, key) {
  const { canvas, camera } = stage;
  stage.draw();
  const picture = element("canvas", { width: canvas.width, height: canvas.height });
  const pen = picture.getContext("2d");
  pen.drawImage(canvas, 0, 0);
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = "13px system-ui, sans-serif";
  const [bar, bottom] = [scaleBar(camera, scene.unit), canvas.clientHeight - 12];
  pen.fillRect(12, bottom, bar.width, 2);
  pen.fillText(bar.text, 12, bottom - 6);
  key.forEach(([colour, meaning], i) => {
    const level = bottom - 24 - 18 * (key.length - i);
    pen.fillStyle = colour;
    pen.fillRect(12, level, 12, 12);
    pen.fillStyle = "#000";
    pen.fillText(meaning, 30, level + 11);
  });
  const download = `${scene.name.replace(/\.[^./]*$/, "")}-view.png`;
  element("a", { href: picture.toDataURL(), download }).click();
}
