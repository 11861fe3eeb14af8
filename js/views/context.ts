import { type ComponentChildren, type ComponentType, createContext } from "preact";
import { useContext, useLayoutEffect, useState } from "preact/hooks";
import type { Details } from "../protocol";
import type { State, Store } from "../store";

/** What the page around the panel can do. A view offers only what is there. */
export interface Host {
  /** Puts code in a new cell, and does not run it. */
  insert?(code: string): void;
  goToCell?(id: string): void;
  /** Gives a view more room: calls `draw` on a new element, and its result on closing. */
  openWide?(title: string, draw: (element: HTMLElement) => () => void): void;
  /** Tries again to reach the kernel. */
  retry?(): void;
}

export interface PanelTab {
  id: string;
  label: string;
  View: ComponentType;
}

export interface DetailTab {
  id: string;
  label: string;
  /** Called each time that the row is drawn, so it may use Preact hooks. */
  applies(details: Details): boolean;
  View: ComponentType<{ details: Details }>;
}

/** The places where one feature adds to the panel. */
export interface Feature {
  css?: string;
  /** Tabs beside Variables. */
  tabs?: PanelTab[];
  /** Tabs in an open row. */
  detailTabs?: DetailTab[];
  /** Buttons in the panel's header. */
  Toolbar?: ComponentType;
  /** Shown above every tab's content. */
  Banner?: ComponentType;
  /** Shown in an open row's Layout tab, under the facts. */
  LayoutNote?: ComponentType<{ details: Details }>;
}

export interface PanelContext {
  store: Store;
  host: Host;
  features: Feature[];
  /** The paths of the variables that the filter lets through. */
  listed: readonly string[];
  /** Opens the row of the variable with which a path begins. */
  reveal(path: string): void;
  /** Shows a view in a larger place, where the host has one. */
  openWide?(title: string, view: ComponentChildren): void;
}

export const Context = createContext<PanelContext>(null as never);

export const usePanel = () => useContext(Context);

export function useStoreState(store: Store): State {
  const [, setSeen] = useState(store.state);
  useLayoutEffect(() => {
    setSeen(store.state);
    return store.listen(() => setSeen(store.state));
  }, [store]);
  return store.state;
}

/** The kernel's variables. The component redraws when they change. */
export const useKernel = () => useStoreState(usePanel().store);

/** Makes a hook like `useState`, whose value belongs to the kernel and is shared by its views. */
export function keptPerKernel<T>(initial: T): () => [T, (value: T) => void] {
  const values = new WeakMap<Store, T>();
  return () => {
    const { store } = usePanel();
    useStoreState(store);
    const keep = (value: T) => {
      values.set(store, value);
      store.set({});
    };
    return [values.get(store) ?? initial, keep];
  };
}
