import type { Feature } from "../context";
import { convert } from "./convert";
import { dtype } from "./dtype";
import { explain } from "./explain";
import { exporting } from "./export";
import { memory } from "./memory";
import { values } from "./values";

/** Everything that a panel with a kernel behind it offers, in the order of its tabs. */
export const FEATURES: Feature[] = [values, explain, convert, memory, dtype, exporting];
