import { useState } from "preact/hooks";
import type { Explained } from "../../../protocol";
import { useKernel, usePanel } from "../../context";
import { Outcome, Steps } from "./Steps";

/** A call to a model. Its code runs once for each press: not on typing, and not after a cell. */
export function Trace({ source, before }: { source: string; before: Explained }) {
  const { store } = usePanel();
  const { revision } = useKernel();
  const [pending, setPending] = useState(false);
  const [traced, setTraced] = useState<{ explained: Explained; revision: number }>();
  const press = async () => {
    if (pending) return;
    setPending(true);
    const explained = await store.calls
      .call("explain.expression", { source, trace: true })
      .catch((error: Error) => ({ problem: error.message }));
    setTraced({ explained, revision });
    setPending(false);
  };
  return (
    <>
      <p class="trace">
        <button type="button" class="button" onClick={press} aria-busy={pending}>
          {pending ? "Tracing…" : traced ? "Trace again" : "Trace the model"}
        </button>
        {traced && traced.revision !== revision && <span class="muted">A cell has run since.</span>}
      </p>
      {traced ? (
        <Outcome explained={traced.explained} />
      ) : (
        <>
          <p class="muted">
            This runs the model's forward on fake tensors, to show each layer's output or the layer
            that would fail. The model is left as it is.
          </p>
          <Steps explained={before} />
        </>
      )}
    </>
  );
}
