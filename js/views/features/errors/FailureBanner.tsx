import type { Cell } from "../../../protocol";
import { keptPerKernel, useKernel } from "../../context";
import { Blocks } from "../../kit/Blocks";
import { Source } from "../../kit/code";
import { Banner } from "../../kit/containers";
import { Button, CellLink } from "../../kit/controls";
import { useCall } from "../../kit/useCall";

const useDismissed = keptPerKernel<Cell | null>(null);
const useTraced = keptPerKernel<Cell | null>(null);

/** Why the last cell failed, if that was over an array. It goes when the next cell has run. */
export function FailureBanner() {
  const { cell } = useKernel();
  const [dismissed, setDismissed] = useDismissed();
  const [traced, setTraced] = useTraced();
  const trace = cell === traced;
  const { data, stale, pending } = useCall(
    "errors.failure",
    cell?.failed && cell !== dismissed ? { trace } : null,
  );
  if (!cell || stale || !data?.blocks) return null;
  const place = cell.count ? `[${cell.count}], ${data.place}` : data.place;
  return (
    <Banner
      label="The last error"
      heading={data.type ?? ""}
      aside={<CellLink cell={cell}>{place}</CellLink>}
      isError
      onClose={() => setDismissed(cell)}
    >
      <Source code={data.code ?? ""} />
      <p class="two-lines muted" title={data.message}>
        {data.message}
      </p>
      <Blocks blocks={data.blocks} />
      {data.traceable && (
        <p class="trace line">
          <Button onClick={() => setTraced(cell)} aria-busy={trace && pending}>
            {trace && pending ? "Tracing…" : "Trace the model for a fix"}
          </Button>
        </p>
      )}
    </Banner>
  );
}
