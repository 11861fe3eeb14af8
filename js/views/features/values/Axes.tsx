import { canBeColour, clamp, movedTo, type Plane, type Role, roleOf, withRole } from "./plane";

interface Props {
  shape: readonly number[];
  plane: Plane;
  isTable: boolean;
  isImage: boolean;
  onPlane(plane: Plane): void;
}

/** A line for each axis: where it runs on the screen, and the index along it. */
export function Axes({ shape, plane, isTable, isImage, onPlane }: Props) {
  const picks = !isTable && shape.length > 1;
  return (
    <div class="values-axes">
      {shape.map((length, axis) => {
        const name = isTable ? (axis ? "column" : "row") : `axis ${axis}`;
        const role = roleOf(isImage ? plane : { ...plane, channels: null }, axis);
        const runs = role === "rows" || role === "columns";
        const index = {
          min: 0,
          max: length - 1,
          value: plane.index[axis],
          onInput: ({ currentTarget: { valueAsNumber } }: { currentTarget: HTMLInputElement }) => {
            if (Number.isNaN(valueAsNumber)) return;
            onPlane(movedTo(plane, axis, clamp(Math.round(valueAsNumber), length - 1)));
          },
        };
        const pick = (value: string) => onPlane(withRole(plane, axis, (value as Role) || null));
        return (
          <div key={axis}>
            <span class="muted">{picks ? axis : name}</span>
            {picks && (
              <select
                aria-label={`Direction of ${name}`}
                value={role ?? ""}
                onChange={(event) => pick(event.currentTarget.value)}
              >
                <option value="rows">rows</option>
                <option value="columns">columns</option>
                {isImage && canBeColour(length) && !runs && (
                  <option value="channels">colour</option>
                )}
                {!runs && <option value="">at</option>}
              </select>
            )}
            {!(isImage && role) && (
              <>
                <input type="range" aria-label={`Slide along ${name}`} {...index} />
                <input
                  type="number"
                  aria-label={`Index along ${name}`}
                  style={{ "--digits": String(Math.max(...shape) - 1).length }}
                  {...index}
                />
              </>
            )}
          </div>
        );
      })}
    </div>
  );
}
