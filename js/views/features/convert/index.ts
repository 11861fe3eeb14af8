import type { Feature } from "../../context";

export const convert: Feature = {};
