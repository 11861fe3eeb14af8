import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { usePanel } from "../../context";
import { CARET, Icon } from "../../controls";

interface SelectableProps {
  variable?: string | null;
  class: string;
  title?: string;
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

interface FoldProps {
  name: string;
  /** Whether this is a holder that the list of variables does not show. */
  hidden?: boolean;
  /** Whether it starts open. */
  open?: boolean;
  figures: ComponentChildren;
  children: ComponentChildren;
}

/** A line that opens. */
export function Fold({ name, hidden, open, figures, children }: FoldProps) {
  const [startsOpen] = useState(open);
  return (
    <details class="memory-fold" open={startsOpen}>
      <summary class="memory-line">
        <Icon path={CARET} />
        <span class={hidden ? "memory-name memory-hidden" : "memory-name"} title={name}>
          {name}
        </span>
        {figures}
      </summary>
      <div class="memory-folded">{children}</div>
    </details>
  );
}
