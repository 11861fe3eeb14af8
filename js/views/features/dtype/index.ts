import type { Feature } from "../../context";
import { DtypeNote } from "./DtypeNote";
import css from "./dtype.css";

export const dtype: Feature = { css, LayoutNote: DtypeNote };
