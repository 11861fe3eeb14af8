import { useState } from "preact/hooks";
import type { Explained } from "../../../protocol";
import { Answer } from "../../kit/Answer";
import { Button } from "../../kit/controls";
import { useCall } from "../../kit/useCall";
import { Outcome, Steps } from "./Steps";

/** A call to a model. Its code runs once for each press: not on typing, and not after a cell. */
export function Trace({ source, before }: { source: string; before: Explained }) {
  const [asked, setAsked] = useState(false);
  const call = useCall("explain.expression", asked ? { source, trace: true } : null, false);
  const press = () => {
    if (!asked) setAsked(true);
    else if (!call.pending) call.retry();
  };
  return (
    <>
      <p class="trace line">
        <Button onClick={press} aria-busy={call.pending}>
          {call.pending ? "Tracing…" : asked ? "Trace again" : "Trace the model"}
        </Button>
        {call.stale && <span class="muted">A cell has run since.</span>}
      </p>
      {asked ? (
        <Answer call={call}>{(traced) => <Outcome explained={traced} />}</Answer>
      ) : (
        <>
          <p class="muted">
            This runs a copy of the model on fake tensors, to show each layer's output or the layer
            that would fail. It stops before anything that could have an effect.
          </p>
          <Steps explained={before} />
        </>
      )}
    </>
  );
}
