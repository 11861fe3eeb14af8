import { useState } from "preact/hooks";
import type { Cell } from "../../../protocol";
import { Blocks } from "../../Blocks";
import { useKernel, usePanel } from "../../context";
import { IconButton } from "../../controls";
import { useCall } from "../../useCall";

const CLOSE =
  "M19 6.4 17.6 5 12 10.6 6.4 5 5 6.4 10.6 12 5 17.6 6.4 19 12 13.4 17.6 19 19 17.6 13.4 12z";

/** Why the last cell failed, if that was over an array. It goes when the next cell has run. */
export function FailureBanner() {
  const { cell } = useKernel();
  const { goToCell } = usePanel().host;
  const [dismissed, setDismissed] = useState<Cell | null>(null);
  const { data, stale } = useCall(
    "explain.failure",
    cell?.failed && cell !== dismissed ? {} : null,
  );
  if (!cell || stale || !data?.blocks) return null;
  const { id, count } = cell;
  const place = count ? `[${count}], ${data.place}` : data.place;
  return (
    <section class="failure" aria-label="The last error">
      <div class="failure-head">
        <strong role="status">{data.type}</strong>
        {id && goToCell ? (
          <button type="button" class="link" title="Go to the cell" onClick={() => goToCell(id)}>
            {place}
          </button>
        ) : (
          <span class="muted">{place}</span>
        )}
        <IconButton label="Dismiss" path={CLOSE} onClick={() => setDismissed(cell)} />
      </div>
      <code class="step-source">{data.code}</code>
      <p class="muted">{data.message}</p>
      <Blocks blocks={data.blocks} />
    </section>
  );
}
