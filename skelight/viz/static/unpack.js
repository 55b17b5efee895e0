// Reads what `Scene.packed` in scene.py writes.

const ARRAYS = {
  uint8: Uint8Array,
  int32: Int32Array,
  float32: Float32Array,
  float64: Float64Array,
};

/** The scene in an ArrayBuffer. Its arrays are flat views of that buffer. */
export function unpack(buffer) {
  const size = new DataView(buffer).getUint32(0, true);
  const header = new TextDecoder().decode(new Uint8Array(buffer, 4, size));
  return JSON.parse(header, (_, value) =>
    value?.$array ? new ARRAYS[value.$array](buffer, 4 + size + value.start, value.length) : value,
  );
}
