// The script of a batch's index.

import { byId } from "./dom.js";
import { makeSortable } from "./tables.js";

makeSortable(byId("scans"));
