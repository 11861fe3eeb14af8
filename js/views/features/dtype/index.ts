import type { Feature } from "../../context";

export const dtype: Feature = {};
