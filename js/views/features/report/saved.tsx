import type { SavedPage } from "../../../protocol";
import type { Feature } from "../../context";
import { Blocks } from "../../kit/Blocks";
import { memoryTab } from "../memory";
import css from "./saved.css";

/** What the panel offers on a saved page, where there is no kernel to ask. */
export function savedFeatures(page: SavedPage): Feature[] {
  const statistics = new Map(page.values.map((one) => [one.details.row.path, one.statistics]));
  const listed = [
    { id: "findings", label: "Findings", blocks: page.findings },
    { id: "versions", label: "Versions", blocks: page.versions },
  ];
  const saved: Feature = {
    css,
    Banner: () => <Blocks blocks={page.warnings} />,
    tabs: listed
      .filter(({ blocks }) => blocks.length)
      .map(({ id, label, blocks }) => ({ id, label, View: () => <Blocks blocks={blocks} /> })),
    detailTabs: [
      {
        id: "statistics",
        label: "Statistics",
        applies: ({ row }) => statistics.get(row.path) !== undefined,
        View: ({ details: { row } }) => (
          <Blocks blocks={[{ type: "facts", facts: statistics.get(row.path) ?? [] }]} />
        ),
      },
    ],
  };
  return [memoryTab, saved];
}
