import type { Feature } from "../context";
import { convert } from "./convert";
import { describe } from "./describe";
import { errors } from "./errors";
import { explain } from "./explain";
import { memory } from "./memory";
import { report } from "./report";
import { values } from "./values";

/** Everything that a panel with a kernel behind it offers, in the order of its tabs. */
export const FEATURES: Feature[] = [values, explain, errors, convert, memory, describe, report];
