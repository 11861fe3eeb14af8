import type { Feature } from "../../context";
import { ConvertTab, isConvertible } from "./ConvertTab";
import css from "./convert.css";

export const convert: Feature = {
  css,
  detailTabs: [
    {
      id: "convert",
      label: "Convert",
      applies: ({ row }) => isConvertible(row.descriptor),
      View: ConvertTab,
    },
  ],
};
