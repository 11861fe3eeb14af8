import type { ComponentChildren } from "preact";
import { usePanel } from "../../context";

interface SelectableProps {
  variable?: string | null;
  class: string;
  children?: ComponentChildren;
}

/** Selects its variable when pressed. What stands for no variable is not a control. */
export function Selectable({ variable, children, ...rest }: SelectableProps) {
  const { reveal } = usePanel();
  if (!variable) return <div {...rest}>{children}</div>;
  return (
    <button type="button" {...rest} onClick={() => reveal(variable)}>
      {children}
    </button>
  );
}

/** A holder's name, in italics if the list of variables does not show it. */
export function Name({ text, hidden }: { text: string; hidden?: boolean }) {
  return (
    <span class={hidden ? "memory-name memory-hidden" : "memory-name"} title={text}>
      {text}
    </span>
  );
}
