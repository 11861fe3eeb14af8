import type { Feature } from "../../context";
import { Download } from "./Download";
import css from "./export.css";

export const exporting: Feature = { css, Toolbar: Download };
