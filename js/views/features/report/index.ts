import type { Feature } from "../../context";
import { Download } from "./Download";
import css from "./report.css";

export const report: Feature = { css, Toolbar: Download };
