import type { ComponentChildren } from "preact";
import { useLayoutEffect, useMemo, useState } from "preact/hooks";
import type { Store } from "../store";
import { Context, type Feature, type Host, type PanelContext, useStoreState } from "./context";
import { IconButton, Tabs } from "./controls";
import { type Listing, matching, sorted } from "./listing";
import { LinkNotice } from "./Notice";
import { drawIn } from "./shadow";
import { Variables } from "./Variables";

const PAUSE = "M6 5h4v14H6zm8 0h4v14h-4z";
const VARIABLES = { id: "variables", label: "Variables" };

export interface PanelProps {
  store: Store;
  host: Host;
  features: Feature[];
  /** Whether anyone can see the panel. A hidden one costs the kernel nothing. */
  visible: boolean;
  /** Whether the variables can change, so that there is something to pause. */
  live?: boolean;
}

export function Panel({ store, host, features, visible, live = true }: PanelProps) {
  const state = useStoreState(store);
  const [paused, setPaused] = useState(false);
  const [tab, setTab] = useState(VARIABLES.id);
  const [listing, setListing] = useState<Listing>({ filter: "", sort: "name", everything: false });
  const [target, setTarget] = useState<{ name: string; store: Store } | null>(null);
  const ready = state.link.state === "ready";

  // A paused panel still takes a first snapshot, or it would have nothing to show.
  const watching = visible && !(paused && ready);
  useLayoutEffect(() => {
    store.watch(watching);
    return () => store.watch(false);
  }, [store, watching]);

  const { sort, everything, filter } = listing;
  const all = useMemo(
    () => sorted(state.rows.values(), { sort, everything }),
    [state.rows, sort, everything],
  );
  const rows = useMemo(() => matching(all, filter), [all, filter]);

  const context = useMemo<PanelContext>(() => {
    const openWide = (title: string, view: ComponentChildren) =>
      host.openWide?.(title, (element) => {
        const draw = drawIn(element, features);
        draw(
          <Context.Provider value={{ ...context, openWide: undefined }}>
            <div class="panel wide">{view}</div>
          </Context.Provider>,
        );
        return () => draw(null);
      });
    const reveal = (path: string) => {
      setTab(VARIABLES.id);
      setListing((before) => ({ ...before, filter: "" }));
      setTarget({ name: variableOf(path), store });
    };
    const listed = rows.map((row) => row.path);
    return {
      store,
      host,
      features,
      listed,
      reveal,
      openTab: setTab,
      openWide: host.openWide && openWide,
    };
  }, [store, host, features, rows]);

  const tabs = features.flatMap((feature) => feature.tabs ?? []);
  const View = tabs.find(({ id }) => id === tab)?.View;
  return (
    <Context.Provider value={context}>
      <section class="panel" aria-label="arraylens">
        <div class="header">
          <h2>arraylens</h2>
          <span class="title" title={state.title}>
            {state.title}
          </span>
          <span class="activity">
            {paused ? "paused" : state.busy && <span class="slow">busy</span>}
          </span>
          {live && (
            <IconButton
              label="Pause updates"
              path={PAUSE}
              pressed={paused}
              onClick={() => setPaused(!paused)}
            />
          )}
          {ready && features.map(({ Toolbar }, index) => Toolbar && <Toolbar key={index} />)}
        </div>
        {ready ? (
          <Tabs
            key={store}
            label="Views"
            tabs={[VARIABLES, ...tabs]}
            selected={tab}
            onSelect={setTab}
          >
            {features.map(({ Banner }, index) => Banner && <Banner key={index} />)}
            <div class="page" hidden={Boolean(View)}>
              <Variables
                rows={rows}
                total={all.length}
                listing={listing}
                target={target?.store === store ? target : null}
                onListing={(change) => setListing({ ...listing, ...change })}
              />
            </div>
            {View && (
              <div class="page padded">
                <View />
              </div>
            )}
          </Tabs>
        ) : (
          <LinkNotice />
        )}
      </section>
    </Context.Provider>
  );
}

/** The variable with which a path begins, as in `[*state.values()][3]` or `getattr(model, '0')`. */
function variableOf(path: string): string {
  return /^(?:\[\*|getattr\()*([^.[,]*)/.exec(path)?.[1] ?? path;
}
