import type { Feature } from "./context";
import { Panel, type PanelProps } from "./Panel";
import { drawIn } from "./shadow";
import { FIRST_VIEW, type View } from "./view";

type Props = Omit<PanelProps, "features" | "view" | "onView">;

/** Puts a panel in an element. The result draws it with new props, or with `null` removes it. */
export function mount(element: HTMLElement, features: Feature[]) {
  const drawHere = drawIn(element, features);
  let props: Props | null = null;
  const draw = (next: Props | null) => {
    props = next;
    drawHere(
      props && <Panel {...props} features={features} view={draw.view} onView={draw.change} />,
    );
  };
  draw.view = FIRST_VIEW;
  draw.onChange = (_: Partial<View>) => {};
  draw.change = (change: Partial<View> = {}) => {
    draw.view = { ...draw.view, ...change };
    draw(props);
    draw.onChange(change);
  };
  return draw;
}
