// The script of a skeleton's own page, whose scene is embedded in it.

import { byId } from "./dom.js";
import { unpack } from "./unpack.js";
import { startViewer } from "./viewer.js";

const packed = await fetch(`data:application/gzip;base64,${byId("scene").textContent}`);
const stream = packed.body.pipeThrough(new DecompressionStream("gzip"));
const scene = unpack(await new Response(stream).arrayBuffer());
startViewer().show(scene);
