// Finding what is under the pointer.

import { cornersOf, pointAt } from "./shapes.js";

const { Raycaster, Vector2, Vector3 } = THREE;
const REACH = 5; // pixels by which the pointer may miss something
const COVER = 1.5; // pixels within which a point or a line counts as under it

/**
 * The nearest element that covers a CSS pixel, or else the one that misses it least; or null.
 *
 * `sets` are lists of `{layer, elements}`, of which each is drawn in front of the next. A hit is
 * `{layer, element, position}`. On a tube, its position is the nearest point of the axis.
 */
export function pick(camera, x, y, sets, accepts) {
  const caster = new Raycaster();
  caster.setFromCamera(new Vector2(x / camera.right - 1, 1 - y / camera.top), camera);
  const [start, end, position] = [new Vector3(), new Vector3(), new Vector3()];
  let best = { miss: REACH, hit: null };
  sets.forEach((parts, rank) => {
    for (const { layer, elements } of parts.filter(({ layer }) => layer.visible && layer.table)) {
      const corners = cornersOf(layer, 0).length;
      for (const element of elements) {
        const [first, last] = [corners * element, corners * (element + 1) - 1];
        start.fromArray(layer.positions, 3 * first);
        const squared =
          first === last
            ? caster.ray.distanceSqToPoint(position.copy(start))
            : caster.ray.distanceSqToSegment(
                start,
                end.fromArray(layer.positions, 3 * last),
                null,
                position,
              );
        const radius = layer.radii ? (layer.radii[first] + layer.radii[last]) / 2 : 0;
        const miss = Math.max((Math.sqrt(Math.max(squared, 0)) - radius) * camera.zoom, COVER);
        if (miss > best.miss || !accepts(layer, element)) continue;
        const surface = Math.sqrt(Math.max(radius * radius - squared, 0));
        const depth = position.distanceTo(caster.ray.origin) - surface + rank * camera.far;
        if (miss < best.miss || depth < best.depth)
          best = { miss, depth, hit: { layer, element, position: position.clone() } };
      }
    }
  });
  return best.hit;
}
