import type { Feature } from "../../context";

export const values: Feature = {};
