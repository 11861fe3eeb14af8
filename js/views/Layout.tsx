import type { Details, Event } from "../protocol";
import { Blocks, TextTable } from "./Blocks";
import { usePanel } from "./context";
import { Snippet } from "./controls";
import { integerText } from "./format";
import { Picture } from "./Picture";

export function Layout({ details }: { details: Details }) {
  const { features } = usePanel();
  const { flattening, history = [] } = details;
  return (
    <>
      <Axes details={details} />
      <Picture value={details.row.descriptor} />
      {flattening && <p>{flattening.message}</p>}
      {flattening?.fix && <Snippet code={flattening.fix} />}
      <Blocks blocks={details.blocks} />
      {features.map(
        ({ LayoutNote }, index) => LayoutNote && <LayoutNote key={index} details={details} />,
      )}
      {history.length > 0 && (
        <ol class="history" aria-label="History">
          {history.map((event, index) => (
            <HistoryItem key={index} {...event} />
          ))}
        </ol>
      )}
    </>
  );
}

function Axes({ details: { row, strides = [], stride_unit = "bytes" } }: { details: Details }) {
  const { shape } = row.descriptor;
  if (!shape?.length || !strides.length) return null;
  const rows = shape.map((length, axis) =>
    [axis, length ?? "?", strides[axis] ?? ""].map(integerText),
  );
  return (
    <TextTable
      header={["axis", "size", `stride (${stride_unit})`]}
      rows={rows}
      numeric={[0, 1, 2]}
    />
  );
}

function HistoryItem({ text, cell: { id, count } }: Event) {
  const { goToCell } = usePanel().host;
  if (!count) return <li>{text}</li>;
  return (
    <li>
      {text} in{" "}
      {id && goToCell ? (
        <button type="button" class="link" title="Go to the cell" onClick={() => goToCell(id)}>
          [{count}]
        </button>
      ) : (
        `[${count}]`
      )}
    </li>
  );
}
