// The layers of layers.py as objects of three.js.

const { BufferAttribute, BufferGeometry, Color, Group, InstancedMesh, Object3D, Vector3 } = THREE;
const UP = new Vector3(0, 1, 0); // the axis of three's cylinder
const MANY_TUBES = 10_000; // above which they get fewer sides
const OVERLAP = 0.2; // in radii: tubes are lengthened, so that no gap opens at a bend

export const pointAt = (positions, row) => new Vector3().fromArray(positions, 3 * row);

/** A layer's colours under a colouring: three bytes for each element, or three for all. */
export const coloursOf = (layer, way) => layer.colours[way] ?? Object.values(layer.colours)[0];

/** The elements of a layer that belong to a table's row. */
export const elementsOf = (layer, table, row) =>
  layer.rows[table]?.keys().filter((element) => layer.rows[table][element] === row).toArray() ?? [];

/** The rows of `positions` that an element has. */
export const cornersOf = (layer, element) =>
  layer.shape === "tubes" ? [2 * element, 2 * element + 1] : [element];

/** A group that draws some elements of a layer. It keeps the two in its `userData`. */
export function drawn(layer, way, elements) {
  const group = new Group().add(...BUILDERS[layer.shape](layer, coloursOf(layer, way), elements));
  for (const object of group.children) {
    const { opacity } = layer;
    Object.assign(object.material, { opacity, transparent: opacity < 1, depthWrite: opacity === 1 });
    object.frustumCulled = false;
  }
  return Object.assign(group, { userData: { layer, elements } });
}

export function dispose(group) {
  for (const object of group.children) for (const part of [object.geometry, object.material, object]) part.dispose?.();
  group.removeFromParent();
}

const BUILDERS = {
  points(layer, colours, elements) {
    const material = new THREE.PointsMaterial({ vertexColors: true, sizeAttenuation: false });
    return [new THREE.Points(geometryOf(layer, colours, elements), material)];
  },

  spheres(layer, colours, elements) {
    const place = (pose, element) => {
      pose.position.fromArray(layer.positions, 3 * element);
      pose.scale.setScalar(layer.radii[element]);
    };
    return [instances(new THREE.SphereGeometry(1, 20, 12), colours, elements, place)];
  },

  // Each has a line along its axis too, so that a tube thinner than a pixel is still seen.
  tubes(layer, colours, elements) {
    const place = (pose, element) => {
      const [start, end] = cornersOf(layer, element).map((row) => pointAt(layer.positions, row));
      const radius = (layer.radii[2 * element] + layer.radii[2 * element + 1]) / 2;
      pose.position.lerpVectors(start, end, 0.5);
      pose.scale.set(radius, start.distanceTo(end) + OVERLAP * radius, radius);
      pose.quaternion.setFromUnitVectors(UP, end.sub(start).normalize());
    };
    const areMany = elements.length > MANY_TUBES;
    const cylinder = new THREE.CylinderGeometry(1, 1, 1, areMany ? 6 : 14, 1, areMany);
    const material = new THREE.LineBasicMaterial({ vertexColors: true });
    const axes = new THREE.LineSegments(geometryOf(layer, colours, elements), material);
    return layer.radii ? [axes, instances(cylinder, colours, elements, place)] : [axes];
  },

  triangles(layer, colours, elements) {
    const geometry = geometryOf(layer, colours, elements);
    geometry.setIndex(new BufferAttribute(Uint32Array.from(layer.faces), 1));
    const style = { vertexColors: true, flatShading: true, side: THREE.DoubleSide };
    return [new THREE.Mesh(geometry, new THREE.MeshLambertMaterial(style))];
  },
};

function geometryOf(layer, colours, elements) {
  const corners = cornersOf(layer, 0).length;
  const positions = new Float32Array(3 * corners * elements.length);
  const bytes = new Uint8Array(positions.length);
  elements.forEach((element, i) => {
    for (let k = 0; k < 3 * corners; k++) {
      positions[3 * corners * i + k] = layer.positions[3 * corners * element + k];
      bytes[3 * corners * i + k] = colours[(3 * element + (k % 3)) % colours.length];
    }
  });
  return new BufferGeometry()
    .setAttribute("position", new BufferAttribute(positions, 3))
    .setAttribute("color", new BufferAttribute(bytes, 3, true));
}

function instances(geometry, colours, elements, place) {
  const mesh = new InstancedMesh(geometry, new THREE.MeshLambertMaterial(), elements.length);
  const [pose, colour] = [new Object3D(), new Color()];
  elements.forEach((element, i) => {
    place(pose, element);
    pose.updateMatrix();
    mesh.setMatrixAt(i, pose.matrix);
    mesh.setColorAt(i, colour.fromArray(colours, (3 * element) % colours.length).multiplyScalar(1 / 255));
  });
  return mesh;
}
