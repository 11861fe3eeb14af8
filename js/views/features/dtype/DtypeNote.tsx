import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import type { Details } from "../../../protocol";
import { Blocks } from "../../Blocks";
import { Answer, Snippet } from "../../controls";
import { useCall } from "../../useCall";

const DECLARED = ["array", "series", "index", "frame"];

/** A dtype's card. Under an array it waits behind a disclosure, as its declarations do. */
export function DtypeNote({ details: { row } }: { details: Details }) {
  const { kind, dtype, shape } = row.descriptor;
  if (kind === "dtype") return <Card path={row.path} />;
  return (
    <>
      {dtype && kind !== "frame" && (
        <Disclosure label={`About ${dtype.fields ? "its dtype" : (dtype.spelling ?? dtype.name)}`}>
          <Card path={row.path} />
        </Disclosure>
      )}
      {shape && DECLARED.includes(kind) && (
        <Disclosure label="Copy as">
          <Declarations path={row.path} />
        </Disclosure>
      )}
    </>
  );
}

/** Its content is drawn, and so asks the kernel, only while it is open. */
function Disclosure({ label, children }: { label: string; children: ComponentChildren }) {
  const [open, setOpen] = useState(false);
  return (
    <details class="dtype-more" onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>{label}</summary>
      {open && children}
    </details>
  );
}

function Card({ path }: { path: string }) {
  const call = useCall("dtype.card", { path });
  return (
    <div class="dtype-card">
      <Answer call={call}>{({ blocks }) => <Blocks blocks={blocks} />}</Answer>
    </div>
  );
}

function Declarations({ path }: { path: string }) {
  const call = useCall("dtype.declare", { path });
  return (
    <Answer call={call}>
      {({ forms }) =>
        forms.length ? (
          forms.map(({ form, code, imports = [] }) => (
            <figure key={form} class="dtype-form">
              <figcaption>{form}</figcaption>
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
