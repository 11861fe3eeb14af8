import type { Feature } from "../../context";

export const exporting: Feature = {};
