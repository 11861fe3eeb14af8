import type { ComponentChildren } from "preact";
import { useEffect, useId, useState } from "preact/hooks";
import { usePanel } from "./context";
import type { Call } from "./useCall";

export const CARET = "M10 7l5 5-5 5z";

/** Draws a path in a 24 by 24 box, in the colour of the text. */
export function Icon({ path }: { path: string }) {
  return (
    <svg class="icon" viewBox="0 0 24 24" aria-hidden="true">
      <path d={path} />
    </svg>
  );
}

interface IconButtonProps {
  label: string;
  path: string;
  pressed?: boolean;
  onClick(): void;
}

export function IconButton({ label, path, pressed, onClick }: IconButtonProps) {
  return (
    <button
      type="button"
      class="icon-button"
      title={label}
      aria-label={label}
      aria-pressed={pressed}
      onClick={onClick}
    >
      <Icon path={path} />
    </button>
  );
}

interface TabsProps {
  label: string;
  tabs: readonly { id: string; label: string }[];
  selected: string;
  onSelect(id: string): void;
  children: ComponentChildren;
}

export function Tabs({ label, tabs, selected, onSelect, children }: TabsProps) {
  const id = useId();
  const onKeyDown = (event: KeyboardEvent) => {
    const at = tabs.findIndex((tab) => tab.id === selected);
    const moves = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: -1 };
    const to = moves[event.key as keyof typeof moves];
    if (to === undefined) return;
    const index = (to + tabs.length) % tabs.length;
    event.preventDefault();
    onSelect(tabs[index]?.id ?? selected);
    ((event.currentTarget as HTMLElement).children[index] as HTMLElement).focus();
  };
  if (tabs.length < 2) return <div class="tab-panel">{children}</div>;
  return (
    <>
      <div class="tabs" role="tablist" aria-label={label} onKeyDown={onKeyDown}>
        {tabs.map((tab) => (
          <button
            key={tab.id}
            id={`${id}-${tab.id}`}
            type="button"
            role="tab"
            aria-selected={tab.id === selected}
            tabIndex={tab.id === selected ? 0 : -1}
            onClick={() => onSelect(tab.id)}
          >
            {tab.label}
          </button>
        ))}
      </div>
      <div class="tab-panel" role="tabpanel" aria-labelledby={`${id}-${selected}`}>
        {children}
      </div>
    </>
  );
}

/** Python with Copy and, where the host can, Insert. It is never run for the user. */
export function Snippet({ code }: { code: string }) {
  const { host } = usePanel();
  const [copy, setCopy] = useState("Copy");
  useEffect(() => {
    const timer = copy === "Copy" ? undefined : setTimeout(() => setCopy("Copy"), 1500);
    return () => clearTimeout(timer);
  }, [copy]);
  const onCopy = (event: Event) => {
    const source = (event.currentTarget as HTMLElement).closest(".snippet")?.firstElementChild;
    // The newer clipboard API is absent on a server that is reached over plain HTTP.
    const put = (copying: ClipboardEvent) => {
      copying.clipboardData?.setData("text/plain", code);
      copying.preventDefault();
      copying.stopImmediatePropagation();
    };
    if (source) getSelection()?.selectAllChildren(source);
    window.addEventListener("copy", put, true);
    setCopy(document.execCommand("copy") ? "Copied" : "Not copied");
    window.removeEventListener("copy", put, true);
    getSelection()?.removeAllRanges();
  };
  return (
    <div class="snippet">
      <code>{code}</code>
      <span class="actions">
        <button type="button" class="link" aria-live="polite" onClick={onCopy}>
          {copy}
        </button>
        {host.insert && (
          <button
            type="button"
            class="link"
            title="Insert as a new cell"
            onClick={() => host.insert?.(code)}
          >
            Insert
          </button>
        )}
      </span>
    </div>
  );
}

interface AnswerProps<T> {
  call: Call<T>;
  children(data: T): ComponentChildren;
}

/** A call's result; until there is one, its progress or its failure. */
export function Answer<T>({ call, children }: AnswerProps<T>) {
  if (call.error) {
    return (
      <p class="note error" role="alert">
        {call.error}{" "}
        <button type="button" class="link" onClick={call.retry}>
          Try again
        </button>
      </p>
    );
  }
  if (call.progress !== undefined) {
    return (
      <p class="working">
        <progress value={call.progress} aria-label="Progress" />
        <button type="button" class="link" onClick={call.cancel}>
          Cancel
        </button>
      </p>
    );
  }
  if (call.data !== undefined) return <>{children(call.data)}</>;
  return call.pending ? <p class="muted slow">Waiting for the kernel…</p> : null;
}
