import type { Feature } from "../../context";
import { FindNans, FoundNans } from "./FindNans";
import { hasValues, ValuesTab } from "./Values";
import css from "./values.css";

export const values: Feature = {
  css,
  detailTabs: [{ id: "values", label: "Values", applies: hasValues, View: ValuesTab }],
  Toolbar: FindNans,
  Banner: FoundNans,
};
