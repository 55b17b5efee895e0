// An orthographic camera with Z up, so that lengths on the screen are true to scale.

const { Box3, MathUtils, OrbitControls, OrthographicCamera, Vector3 } = THREE;
const MARGIN = 1.08;

/** Headings and elevations, in degrees. */
export const VIEWS = { oblique: [35, 22], front: [0, 0], side: [90, 0], top: [0, 90] };

/** Its frustum is the canvas in CSS pixels, so `zoom` is the pixels that a unit of length spans. */
export class Camera extends OrthographicCamera {
  /** From the target. Nothing of the scene is as far from it. */
  distance = 1;

  constructor(canvas) {
    super();
    this.up.set(0, 0, 1);
    this.position.set(0, -1, 0);
    this.controls = new OrbitControls(this, canvas, { parameters: { cameraUpAxis: "z" } });
    this.target = this.controls.target;
    this.look(...VIEWS.oblique);
  }

  resize(width, height) {
    Object.assign(this, {
      left: -width / 2,
      right: width / 2,
      top: height / 2,
      bottom: -height / 2,
    });
    this.refresh();
  }

  refresh() {
    [this.near, this.far] = [0, 2 * this.distance];
    this.controls.update();
    this.updateProjectionMatrix();
    this.updateMatrixWorld();
  }

  /** The heading and the elevation that it looks from, in degrees. */
  get angles() {
    const { x, y, z } = this.position.clone().sub(this.target);
    return [Math.atan2(x, -y), Math.atan2(z, Math.hypot(x, y))].map(MathUtils.radToDeg);
  }

  look(heading, elevation) {
    const [turn, rise] = [heading, MathUtils.clamp(elevation, -89.99, 89.99)].map(
      MathUtils.degToRad,
    );
    const outward = new Vector3(Math.sin(turn), -Math.cos(turn), Math.tan(rise));
    this.position.copy(this.target).add(outward.setLength(this.distance));
    this.refresh();
  }

  centreOn(point) {
    const angles = this.angles;
    this.target.copy(point);
    this.look(...angles);
  }

  /** The step in the scene that a drag by some pixels makes in the plane of the screen. */
  stepOf(dx, dy) {
    return new Vector3(dx, -dy, 0).divideScalar(this.zoom).applyQuaternion(this.quaternion);
  }

  pan(dx, dy) {
    this.centreOn(this.stepOf(-dx, -dy).add(this.target));
  }

  /** Magnify about a place that is `dx` and `dy` pixels from the middle. */
  magnify(factor, dx = 0, dy = 0) {
    this.pan(-dx, -dy);
    this.zoom *= factor;
    this.pan(dx, dy);
  }

  /** Where a point appears, in CSS pixels from the canvas's upper left corner. */
  pixelOf(point) {
    const { x, y } = point.clone().project(this);
    return [(x + 1) * this.right, (1 - y) * this.top];
  }

  /** Show all `spheres`, each a centre and a radius, in a view that is at least `least` across. */
  frame(spheres, least = 0) {
    const [box, corner] = [new Box3(), new Vector3()];
    const back = this.quaternion.clone().invert();
    for (const [centre, radius] of spheres) {
      box.expandByPoint(corner.copy(centre).applyQuaternion(back).addScalar(radius));
      box.expandByPoint(corner.subScalar(2 * radius));
    }
    if (box.isEmpty()) return;
    const { x, y } = box.getSize(new Vector3()).clampScalar(least, Infinity);
    this.zoom = (2 * Math.min(this.right / x, this.top / y)) / MARGIN || 1;
    this.centreOn(box.getCenter(corner).applyQuaternion(this.quaternion));
  }
}
