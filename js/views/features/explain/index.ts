import type { Feature } from "../../context";

export const explain: Feature = {};
