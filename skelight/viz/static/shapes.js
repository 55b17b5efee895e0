// The layers of layers.py as objects of three.js.

const { BufferAttribute, BufferGeometry, Color, Group, InstancedMesh, Matrix4 } = THREE;
const { Mesh, MeshLambertMaterial, Quaternion, Vector3 } = THREE;
const UP = new Vector3(0, 1, 0); // the axis of three's cylinder
const MANY_TUBES = 10_000; // above which they get fewer sides
const THINNEST = 0.6; // the radius, in pixels, below which a tube is only a line
const OVERLAP = 0.12; // in radii: tubes are lengthened, so that no gap opens at a bend

export const pointAt = (positions, row) => new Vector3().fromArray(positions, 3 * row);

/** A layer's colours under a colouring: three bytes for each element, or three for all. */
export const coloursOf = (layer, way) => layer.colours[way] ?? Object.values(layer.colours)[0];

/** The elements of a layer that belong to a table's row. */
export const elementsOf = (layer, table, row) =>
  layer.rows[table]
    ?.keys()
    .filter((element) => layer.rows[table][element] === row)
    .toArray() ?? [];

/** The rows of `positions` that an element has. */
export const cornersOf = (layer, element) =>
  layer.shape === "tubes" ? [2 * element, 2 * element + 1] : [element];

/** A group that draws some elements of a layer. Its `userData` has the layer and the elements. */
export function drawn(layer, way, elements) {
  const group = new Group().add(...BUILDERS[layer.shape](layer, coloursOf(layer, way), elements));
  for (const object of group.children) {
    const { opacity } = layer;
    Object.assign(object.material, {
      opacity,
      transparent: opacity < 1,
      depthWrite: opacity === 1,
    });
    object.frustumCulled = false;
  }
  return Object.assign(group, { userData: { layer, elements } });
}

export function dispose(group) {
  for (const object of group.children)
    for (const part of [object.geometry, object.material, object]) part.dispose?.();
  group.removeFromParent();
}

const BUILDERS = {
  points(layer, colours, elements) {
    const material = new THREE.PointsMaterial({ vertexColors: true, sizeAttenuation: false });
    return [new THREE.Points(geometryOf(layer, colours, elements), material)];
  },

  spheres(layer, colours, elements) {
    const mesh = new InstancedMesh(
      new THREE.SphereGeometry(1, 20, 12),
      new MeshLambertMaterial(),
      elements.length,
    );
    elements.forEach((element, i) => {
      const radius = layer.radii[element];
      mesh.setMatrixAt(
        i,
        new Matrix4()
          .makeScale(radius, radius, radius)
          .setPosition(pointAt(layer.positions, element)),
      );
      mesh.setColorAt(
        i,
        new Color().fromArray(colours, (3 * element) % colours.length).multiplyScalar(1 / 255),
      );
    });
    return [mesh];
  },

  // Each has a line along its axis too, which is all that is drawn while it is thinner than a pixel.
  tubes(layer, colours, elements) {
    const material = new THREE.LineBasicMaterial({ vertexColors: true });
    const axes = new THREE.LineSegments(geometryOf(layer, colours, elements), material);
    return layer.radii ? [axes, tubeMesh(layer, colours, elements)] : [axes];
  },

  triangles(layer, colours, elements) {
    const geometry = geometryOf(layer, colours, elements);
    geometry.setIndex(new BufferAttribute(Uint32Array.from(layer.faces), 1));
    const style = { vertexColors: true, flatShading: true, side: THREE.DoubleSide };
    return [new Mesh(geometry, new MeshLambertMaterial(style))];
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
  return coloured(positions, bytes);
}

/** One mesh of all tubes, the thickest first. Instances would be far slower without a GPU. */
function tubeMesh(layer, colours, elements) {
  const radiusOf = (element) => Math.max(layer.radii[2 * element], layer.radii[2 * element + 1]);
  const sorted = Uint32Array.from(elements).sort((a, b) => radiusOf(b) - radiusOf(a));
  const areMany = elements.length > MANY_TUBES;
  const { attributes, index } = new THREE.CylinderGeometry(1, 1, 1, areMany ? 6 : 12, 1, areMany);
  const size = attributes.position.count;
  const [positions, normals] = [0, 1].map(() => new Float32Array(3 * size * sorted.length));
  const [bytes, corners] = [
    new Uint8Array(positions.length),
    new Uint32Array(index.count * sorted.length),
  ];
  const [turn, vertex] = [new Quaternion(), new Vector3()];
  sorted.forEach((element, i) => {
    const ends = cornersOf(layer, element).map((row) => pointAt(layer.positions, row));
    turn.setFromUnitVectors(UP, vertex.subVectors(ends[1], ends[0]).normalize());
    const colour = colours.subarray((3 * element) % colours.length).subarray(0, 3);
    for (let k = 0; k < size; k++) {
      const [end, slot] = [Number(attributes.position.getY(k) > 0), 3 * (i * size + k)];
      vertex.fromBufferAttribute(attributes.position, k).setY(end ? OVERLAP : -OVERLAP);
      vertex
        .multiplyScalar(layer.radii[2 * element + end])
        .applyQuaternion(turn)
        .add(ends[end])
        .toArray(positions, slot);
      vertex.fromBufferAttribute(attributes.normal, k).applyQuaternion(turn).toArray(normals, slot);
      bytes.set(colour, slot);
    }
    for (let k = 0; k < index.count; k++) corners[i * index.count + k] = i * size + index.array[k];
  });
  const geometry = coloured(positions, bytes).setAttribute(
    "normal",
    new BufferAttribute(normals, 3),
  );
  const mesh = new Mesh(
    geometry.setIndex(new BufferAttribute(corners, 1)),
    new MeshLambertMaterial({ vertexColors: true }),
  );
  mesh.onBeforeRender = (renderer, scene, { zoom }) =>
    geometry.setDrawRange(
      0,
      index.count * (1 + sorted.findLastIndex((element) => radiusOf(element) * zoom > THINNEST)),
    );
  return mesh;
}

function coloured(positions, bytes) {
  return new BufferGeometry()
    .setAttribute("position", new BufferAttribute(positions, 3))
    .setAttribute("color", new BufferAttribute(bytes, 3, true));
}
