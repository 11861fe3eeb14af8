import type { Details } from "../../../protocol";
import { Blocks } from "../../Blocks";
import { Answer } from "../../controls";
import { useCall } from "../../useCall";

const WITHOUT_MEMORY = ["none", "dtype", "symbol", "module", "scalar"];

/** What a value shares, and what deleting it would free. */
export function MemoryNote({ details: { row } }: { details: Details }) {
  const wanted = !WITHOUT_MEMORY.includes(row.descriptor.kind);
  const call = useCall("memory.note", wanted ? { path: row.path } : null);
  return <Answer call={call}>{({ blocks }) => <Blocks blocks={blocks} />}</Answer>;
}
