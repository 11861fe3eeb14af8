import { useMemo } from "preact/hooks";
import type { Outline, Overview } from "../../../protocol";
import { IconButton, Link, Select } from "../../kit/controls";
import { Axes } from "./Axes";
import { Grid } from "./Grid";
import { Image } from "./Image";
import { firstPlane, type Plane } from "./plane";

const MODES = { plain: "Grid", heat: "Heat map", image: "Image" };
type Mode = keyof typeof MODES;

/** How the elements are being looked at. The plane is kept for as long as the shape is the same. */
export interface Look {
  shape?: string;
  plane?: Plane;
  mode?: Mode;
  allDigits?: boolean;
}

interface Props {
  path: string;
  outline: Outline;
  overview?: Overview;
  look: Look;
  onLook(change: Look): void;
  onWiden?(): void;
}

/** The grid or the image, and the controls that move through it. */
export function Elements({ path, outline, overview, look, onLook, onWiden }: Props) {
  const shape = (outline.shape ?? []).map(Number);
  const initial = useMemo(() => firstPlane(shape), [outline]);
  if (shape.includes(0)) return <p class="muted">There are no elements.</p>;
  const isTable = Boolean(outline.is_table);
  const plane = (look.shape === String(shape) && look.plane) || initial;
  const onPlane = (next: Plane) => onLook({ shape: String(shape), plane: next });

  const modes: Mode[] = outline.is_numeric || isTable ? ["plain", "heat"] : ["plain"];
  if (outline.is_numeric && shape.length > 1) modes.push("image");
  const mode = modes.find((each) => each === look.mode) ?? "plain";

  const first = overview?.first_non_finite?.map(Number) ?? [];
  const canJump =
    overview?.first_non_finite?.length === shape.length &&
    first.every((at, i) => at < (shape[i] ?? 0));
  const jump = () => {
    onPlane({ ...plane, index: first });
    if (mode === "image") onLook({ mode: "plain" });
  };
  const shown = { shape, plane, isTable, onPlane };
  return (
    <div class="values-elements">
      <div class="values-bar line">
        {modes.length > 1 && (
          <Select
            label="Show as"
            options={modes.map((each) => [each, MODES[each]] as const)}
            value={mode}
            onChoose={(mode) => onLook({ mode })}
          />
        )}
        {canJump && <Link onClick={jump}>{overview.first_label}</Link>}
        {onWiden && <IconButton label="Open in the main area" icon="launch" onClick={onWiden} />}
      </div>
      <Axes {...shown} isImage={mode === "image"} />
      {mode === "image" ? (
        <Image path={path} plane={plane} />
      ) : (
        <Grid
          key={`${plane.rows} ${plane.columns}`}
          {...shown}
          path={path}
          spans={mode === "heat" ? (overview?.profiles.map(({ span }) => span) ?? []) : undefined}
          allDigits={Boolean(look.allDigits)}
          onAllDigits={(allDigits) => onLook({ allDigits })}
        />
      )}
    </div>
  );
}
