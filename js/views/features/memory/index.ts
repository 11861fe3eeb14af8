import type { Feature } from "../../context";

export const memory: Feature = {};
