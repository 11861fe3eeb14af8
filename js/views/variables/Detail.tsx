import { useState } from "preact/hooks";
import type { Descriptor, Details, Row } from "../../protocol";
import { type DetailTab, usePanel } from "../context";
import { Answer } from "../kit/Answer";
import { Findings } from "../kit/Blocks";
import { Tabs } from "../kit/containers";
import { Link } from "../kit/controls";
import { integerText } from "../kit/format";
import { useCall } from "../kit/useCall";
import { Layout } from "./Layout";
import { RowHead } from "./RowHead";
import { onRowKey } from "./rowKeys";

const PAGE = 50;

const LAYOUT: DetailTab = { id: "layout", label: "Layout", applies: () => true, View: Layout };

/** What an open row shows. */
export function Detail({ path }: { path: string }) {
  const call = useCall("describe.details", { path });
  return (
    <div class="detail">
      <Answer call={call}>{(details) => <DetailTabs details={details} />}</Answer>
    </div>
  );
}

function DetailTabs({ details }: { details: Details }) {
  const { features } = usePanel();
  const [chosen, setChosen] = useState<string>();
  const { kind, findings, error, shape } = details.row.descriptor;
  const members: DetailTab = {
    id: "members",
    label: kind === "frame" ? "Columns" : "Items",
    applies: () => details.members > 0,
    View: Members,
  };
  const first =
    kind === "frame" || kind === "sequence" || !shape ? [members, LAYOUT] : [LAYOUT, members];
  const tabs = [...first, ...features.flatMap((feature) => feature.detailTabs ?? [])].filter(
    (tab) => tab.applies(details),
  );
  if (error) return <p class="note error">{error}</p>;
  const { id, View } = tabs.find((tab) => tab.id === chosen) ?? tabs[0] ?? LAYOUT;
  return (
    <>
      <Findings findings={findings} />
      <Tabs label={`Views of ${details.row.path}`} tabs={tabs} selected={id} onSelect={setChosen}>
        <View details={details} />
      </Tabs>
    </>
  );
}

function Members({ details: { row, members } }: { details: Details }) {
  const [wanted, setStart] = useState(0);
  const start = wanted < members ? wanted : 0;
  const call = useCall("describe.members", { path: row.path, start, count: PAGE });
  const stop = Math.min(start + PAGE, members);
  return (
    <>
      <Answer call={call}>
        {({ rows }) => (
          <ul class="members" aria-label={`Members of ${row.path}`}>
            {rows.map((member) => (
              <Member key={member.path} row={member} within={row.descriptor} />
            ))}
          </ul>
        )}
      </Answer>
      {members > PAGE && (
        <p class="pager line">
          <Link aria-disabled={start === 0} onClick={() => setStart(Math.max(start - PAGE, 0))}>
            Previous
          </Link>
          <span class="muted">
            {integerText(start + 1)}–{integerText(stop)} of {integerText(members)}
          </span>
          <Link aria-disabled={stop === members} onClick={() => stop < members && setStart(stop)}>
            Next
          </Link>
        </p>
      )}
    </>
  );
}

function Member({ row, within }: { row: Row; within: Descriptor }) {
  const [open, setOpen] = useState(false);
  const onKeyDown = (event: KeyboardEvent) => {
    const item = event.currentTarget as HTMLElement;
    const items = [...(item.parentElement?.children ?? [])];
    onRowKey(event, {
      index: items.indexOf(item),
      last: items.length - 1,
      height: item.closest(".scroller")?.clientHeight ?? 0,
      moveTo: (to) => items[to]?.querySelector("button")?.focus(),
      setOpen,
    });
  };
  return (
    <li onKeyDown={onKeyDown}>
      <RowHead row={row} within={within} open={open} onToggle={() => setOpen(!open)} />
      {open && <Detail path={row.path} />}
    </li>
  );
}
