import type { Row } from "../protocol";
import { CARET, Icon } from "./controls";

const WARNING = "M12 3L1.5 21h21L12 3zm1 15h-2v-2h2v2zm0-4h-2V9h2v5z";

interface Props {
  row: Row;
  open: boolean;
  marked?: boolean;
  tabIndex?: number;
  onToggle(): void;
}

/** The two lines that stand for a value in a list. */
export function RowHead({ row, open, marked, tabIndex, onToggle }: Props) {
  const { library, device, preview, findings = [], error, held_bytes } = row.descriptor;
  const origin = [library === "builtins" ? null : library, device === "cpu" ? null : device];
  const warning = findings.map((finding) => finding.message).join(" ");
  const tags = row.tags?.join(", ");
  return (
    <button type="button" class="row" aria-expanded={open} tabIndex={tabIndex} onClick={onToggle}>
      <Icon path={CARET} />
      <span class="line">
        <span class="name" title={row.path}>
          {row.label}
        </span>
        <span class="origin">{origin.filter(Boolean).join(" ")}</span>
        {marked && (
          <span
            class="mark"
            role="img"
            aria-label="Changed by the last cell"
            title="Changed by the last cell"
          />
        )}
        {warning && (
          <span class="warn" role="img" aria-label={warning} title={warning}>
            <Icon path={WARNING} />
          </span>
        )}
        <span class="size" title={held_bytes == null ? undefined : `Holds ${held_bytes} bytes`}>
          {row.size}
        </span>
      </span>
      <span class="line what" title={[preview, row.summary, tags].filter(Boolean).join("  ")}>
        <span class={error ? "summary failed" : "summary"}>{preview ?? row.summary}</span>
        <span class="tags">{preview ? row.summary : tags}</span>
      </span>
    </button>
  );
}
