import { useLayoutEffect, useState } from "preact/hooks";
import type { Store } from "../../../store";
import { Blocks } from "../../Blocks";
import { usePanel } from "../../context";
import { Answer, IconButton } from "../../controls";
import { useCall } from "../../useCall";
import { Stale } from "./Stale";

const SEARCH =
  "M10 2a8 8 0 1 0 4.9 14.3l5.4 5.4 1.4-1.4-5.4-5.4A8 8 0 0 0 10 2zm0 2a6 6 0 1 1 0 12 6 6 0 0 1 " +
  "0-12zM9 6v5h2V6zm0 6v2h2v-2z";
const CLOSE =
  "M19 6.4 17.6 5 12 10.6 6.4 5 5 6.4 10.6 12 5 17.6 6.4 19 12 13.4 17.6 19 19 17.6 13.4 12z";

/** The button and the banner are drawn apart, so the button starts the search through this. */
const starters = new WeakMap<Store, () => void>();

export function FindNans() {
  const { store } = usePanel();
  return <IconButton label="Find NaNs" path={SEARCH} onClick={() => starters.get(store)?.()} />;
}

export function FoundNans() {
  const { store } = usePanel();
  const [search, setSearch] = useState<object | null>(null);
  const start = () => setSearch({});
  useLayoutEffect(() => {
    starters.set(store, start);
  }, [store]);
  return search && <Search key={search} onRefresh={start} onClose={() => setSearch(null)} />;
}

function Search({ onRefresh, onClose }: { onRefresh(): void; onClose(): void }) {
  const { reveal } = usePanel();
  const call = useCall("values.find_nans", {}, false);
  return (
    <section class="values-hunt" aria-label="NaNs found">
      <div class="values-bar">
        <strong role="status">{call.data?.title ?? "Find NaNs"}</strong>
        <IconButton label="Close" path={CLOSE} onClick={onClose} />
      </div>
      {call.stale && <Stale onRefresh={onRefresh} />}
      <Answer call={call}>
        {({ hits, notes }) => (
          <>
            <ul>
              {hits.map(({ path, text }) => (
                <li key={path}>
                  <button type="button" class="link mono" onClick={() => reveal(path)}>
                    {path}
                  </button>
                  <div class="muted">{text}</div>
                </li>
              ))}
            </ul>
            <Blocks blocks={notes} />
          </>
        )}
      </Answer>
    </section>
  );
}
