import type { BarPart, DeviceBar } from "../../../protocol";
import { usePanel } from "../../context";
import { Name, Selectable } from "./parts";

/** One device, split by holder. The legend does for the keyboard what the bar does for a mouse. */
export function Bar({ device, size, parts, caption }: DeviceBar) {
  const { reveal } = usePanel();
  const hue = ({ kind }: BarPart, index: number) =>
    kind === "holder" ? { background: `var(--hue${index})` } : {};
  return (
    <section aria-label={device}>
      <div class="memory-line memory-device">
        <h3>{device}</h3>
        <span>{size}</span>
      </div>
      <div class="memory-bar" aria-hidden="true">
        {parts.map((part, index) => (
          <button
            key={part.label}
            type="button"
            tabIndex={-1}
            class={`memory-${part.kind}`}
            style={{ flexGrow: part.nbytes, ...hue(part, index) }}
            title={`${part.label}: ${part.size}`}
            disabled={!part.variable}
            onClick={() => part.variable && reveal(part.variable)}
          />
        ))}
      </div>
      {caption && <div class="memory-caption">{caption}</div>}
      {parts.map((part, index) => (
        <Selectable key={part.label} variable={part.variable} class="memory-line">
          <span class={`memory-swatch memory-${part.kind}`} style={hue(part, index)} />
          <Name text={part.label} hidden={!part.variable} />
          <span class="memory-figure">{part.size}</span>
        </Selectable>
      ))}
    </section>
  );
}
