import type { Feature } from "../../context";
import { ExplainTab } from "./ExplainTab";
import css from "./explain.css";
import { canPromote, PromoteTab } from "./PromoteTab";

export const explain: Feature = {
  css,
  tabs: [{ id: "explain", label: "Explain", View: ExplainTab }],
  detailTabs: [{ id: "promote", label: "Promote", applies: canPromote, View: PromoteTab }],
};
