import type { Destination } from "../../../protocol";

export interface Choice {
  to?: string;
  like?: string;
  dtype?: string;
  device?: string;
  order?: string;
}

interface Props {
  targets: readonly Destination[];
  /** The variables that the value can be made like. */
  models: readonly string[];
  choice: Choice;
  onChoose(choice: Choice): void;
}

const LIKE = "like ";
const MAX_MODELS = 200;

/** The library or variable to match, and whichever of dtype, device and order it has a choice of. */
export function Choices({ targets, models, choice, onChoose }: Props) {
  const target = targets.find(({ name }) => name === choice.to);
  const aim = (value: string) =>
    onChoose(value.startsWith(LIKE) ? { like: value.slice(LIKE.length) } : { to: value });
  const details = [
    ["dtype", target?.dtypes],
    ["device", target?.devices],
    ["order", target?.orders],
  ] as const;
  return (
    <div class="convert-choices">
      <select
        aria-label="Convert to"
        value={choice.to ?? LIKE + choice.like}
        onChange={(event) => aim(event.currentTarget.value)}
      >
        {targets.map(({ name, title }) => (
          <option key={name} value={name}>
            To {title}
          </option>
        ))}
        {models.slice(0, MAX_MODELS).map((path) => (
          <option key={LIKE + path} value={LIKE + path}>
            Like {path}
          </option>
        ))}
      </select>
      {details.map(
        ([field, options = []]) =>
          options.length > 1 && (
            <select
              key={field}
              aria-label={field}
              class={choice[field] ? undefined : "muted"}
              value={choice[field] ?? ""}
              onChange={(event) =>
                onChoose({ ...choice, [field]: event.currentTarget.value || undefined })
              }
            >
              <option value="">any {field}</option>
              {options.map((option) => (
                <option key={option}>{option}</option>
              ))}
            </select>
          ),
      )}
    </div>
  );
}
