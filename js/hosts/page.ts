import type { Send } from "../calls";
import type { Protocol, SavedPage } from "../protocol";
import { Store } from "../store";
import { savedFeatures } from "../views/features/report/saved";
import { Mount } from "../views/mount";

const page: SavedPage = JSON.parse(document.getElementById("data")?.textContent ?? "");
const byPath = new Map(page.values.map((value) => [value.details.row.path, value]));
const rowAt = (index: number) => page.values[index]?.details.row ?? [];

function answer(method: string, params: Record<string, unknown>): unknown {
  if (method === "memory.overview") return page.memory;
  const value = byPath.get(String(params.path));
  if (method === "describe.details") return value?.details;
  if (method === "describe.members") {
    const start = Number(params.start);
    return {
      rows: value?.members?.slice(start, start + Number(params.count)).flatMap(rowAt) ?? [],
    };
  }
}

/** Stands in for the kernel. */
function reply(message: Parameters<Send>[0]): Protocol["to_panel"] | undefined {
  if (message.type === "subscribe") {
    const rows = page.values.slice(0, page.variables).map((value) => value.details.row);
    return { type: "update", number: 1, snapshot: true, rows, removed: [], held: page.held };
  }
  if (message.type !== "call") return;
  const result = answer(message.method, message.params);
  return result
    ? { type: "reply", id: message.id, result }
    : { type: "failure", id: message.id, message: "This is not in the report." };
}

const store = new Store();
store.connect((message) => {
  const sent = reply(message);
  if (sent) queueMicrotask(() => store.receive(JSON.stringify(sent)));
});
// Unlike decodeURIComponent, this never throws on a name with a bare percent sign.
const file = location.pathname.split("/").at(-1)?.replace(/[+&]/g, encodeURIComponent);
store.set({ title: new URLSearchParams(`name=${file}`).get("name") ?? "" });

const element = document.getElementById("panel") as HTMLElement;
new Mount(element, savedFeatures(page)).draw({ store, host: {}, visible: true, live: false });
document.body.classList.add("drawn");
