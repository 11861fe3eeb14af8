import type { Details } from "../../../protocol";
import { Answer } from "../../kit/Answer";
import { Blocks } from "../../kit/Blocks";
import { Snippet } from "../../kit/code";
import { Fold } from "../../kit/containers";
import { useCall } from "../../kit/useCall";

const DECLARED = ["array", "series", "index", "frame"];

/** A dtype's card. Under an array it waits in a fold, as its declarations do. */
export function DtypeNote({ details: { row } }: { details: Details }) {
  const { kind, dtype, shape } = row.descriptor;
  if (kind === "dtype") return <Card path={row.path} />;
  return (
    <>
      {dtype && kind !== "frame" && (
        <Fold summary={`About ${dtype.fields ? "its dtype" : (dtype.spelling ?? dtype.name)}`}>
          <Card path={row.path} />
        </Fold>
      )}
      {shape && DECLARED.includes(kind) && (
        <Fold summary="Copy as">
          <Declarations path={row.path} />
        </Fold>
      )}
    </>
  );
}

function Card({ path }: { path: string }) {
  const call = useCall("describe.dtype", { path });
  return <Answer call={call}>{({ blocks }) => <Blocks blocks={blocks} />}</Answer>;
}

function Declarations({ path }: { path: string }) {
  const call = useCall("describe.declare", { path });
  return (
    <Answer call={call}>
      {({ forms }) =>
        forms.length ? (
          forms.map(({ form, code, imports = [] }) => (
            <figure key={form}>
              <figcaption class="muted">{form}</figcaption>
              <Snippet code={[...imports, code].join("\n")} />
            </figure>
          ))
        ) : (
          <p class="muted">No form can declare this value.</p>
        )
      }
    </Answer>
  );
}
