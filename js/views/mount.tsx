import type { Feature } from "./context";
import { Panel, type PanelProps } from "./Panel";
import { drawIn } from "./shadow";

/** Puts a panel in an element. The result draws it with new props, or with `null` removes it. */
export function mount(element: HTMLElement, features: Feature[]) {
  const draw = drawIn(element, features);
  return (props: Omit<PanelProps, "features"> | null) =>
    draw(props && <Panel {...props} features={features} />);
}
