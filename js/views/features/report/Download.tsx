import { useEffect, useId, useRef, useState } from "preact/hooks";
import type { Params } from "../../../calls";
import { useKernel, usePanel } from "../../context";
import { Answer } from "../../kit/Answer";
import { Button, IconButton } from "../../kit/controls";
import { countText } from "../../kit/format";
import { handleKey } from "../../kit/keys";
import { useCall } from "../../kit/useCall";

type Request = Params<"report.render">;

const FORMATS: [Request["suffix"], string, string][] = [
  [".html", "HTML", "a page to share"],
  [".json", "JSON", "to compare later"],
  [".md", "Markdown", "for an issue"],
  [".csv", "CSV", "for a spreadsheet"],
];

/** The header's button, and the choices that it opens. */
export function Download() {
  const [open, setOpen] = useState(false);
  const root = useRef<HTMLDivElement>(null);
  const close = () => {
    setOpen(false);
    root.current?.querySelector("button")?.focus();
  };
  useEffect(() => {
    const outside = (event: Event) =>
      root.current && !event.composedPath().includes(root.current) && setOpen(false);
    document.addEventListener("pointerdown", outside, true);
    return () => document.removeEventListener("pointerdown", outside, true);
  }, []);
  return (
    <div ref={root}>
      <IconButton
        label="Download a report"
        icon="download"
        aria-haspopup="dialog"
        aria-expanded={open}
        onClick={() => setOpen(!open)}
      />
      {open && <Choices onClose={close} />}
    </div>
  );
}

/** Each opening starts afresh, so contents never go into a report by an earlier choice. */
function Choices({ onClose }: { onClose(): void }) {
  const { listed } = usePanel();
  const { rows, title } = useKernel();
  const [wanted, setWanted] = useState({ values: false, statistics: false });
  const [request, setRequest] = useState<Request | null>(null);
  const call = useCall("report.render", request, false);
  const dialog = useRef<HTMLDivElement>(null);
  const heading = useId();

  const shown = new Set(listed);
  const whole = [...rows.values()].every((row) => shown.has(row.path) || row.is_data === false);
  const everything = listed.some((path) => rows.get(path)?.is_data === false);
  const scope = { ...wanted, everything, names: whole ? null : [...listed] };

  useEffect(() => dialog.current?.querySelector("button")?.focus(), []);
  useEffect(() => {
    if (!call.data || !request) return;
    const stem = title.replace(/\.ipynb$/, "") || "arraylens";
    save(call.data.text, `${stem}-report${request.suffix}`);
    onClose();
  }, [call.data]);

  const option = (name: keyof typeof wanted, label: string) => (
    <label class="line">
      <input
        type="checkbox"
        checked={wanted[name]}
        onChange={() => setWanted({ ...wanted, [name]: !wanted[name] })}
      />
      {label}
    </label>
  );
  return (
    <div
      ref={dialog}
      class="download-choices popup"
      role="dialog"
      aria-labelledby={heading}
      onKeyDown={(event) => handleKey(event, { Escape: onClose })}
    >
      <strong id={heading}>
        Report on {whole ? "" : "the filter's "}
        {countText(listed.length, "variable")}
      </strong>
      {FORMATS.map(([suffix, name, use]) => (
        <Button key={suffix} class="line" onClick={() => setRequest({ suffix, scope })}>
          {name} <span class="caption">{use}</span>
        </Button>
      ))}
      <hr />
      {option("values", "Include values")}
      {option("statistics", "Include statistics")}
      <Answer call={call}>{() => null}</Answer>
    </div>
  );
}

function save(text: string, name: string): void {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
  link.download = name;
  link.click();
  URL.revokeObjectURL(link.href);
}
