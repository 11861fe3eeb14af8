import type { Bar, Overview, Profile } from "../../../protocol";
import { Blocks } from "../../kit/Blocks";
import { Fold } from "../../kit/containers";

export function Statistics({ overview: { profiles, by_column, notes } }: { overview: Overview }) {
  return (
    <>
      <div class={by_column ? "values-columns" : undefined}>
        {profiles.map((profile, position) =>
          by_column ? (
            <Column key={position} profile={profile} />
          ) : (
            <Figures key={position} profile={profile} />
          ),
        )}
      </div>
      <Blocks blocks={notes} />
    </>
  );
}

function Column({ profile }: { profile: Profile }) {
  const summary = (
    <>
      <span class="name clipped" title={profile.name}>
        {profile.name}
      </span>
      <span class={`${profile.non_finite ? "values-non-finite" : "values-dtype"} caption clipped`}>
        {profile.non_finite || profile.dtype}
      </span>
      {profile.bars && profile.bars.length > 1 && <Bars bars={profile.bars} />}
    </>
  );
  return (
    <Fold summary={summary}>
      <Figures profile={profile} />
    </Fold>
  );
}

function Figures({ profile: { blocks, bars, ends = [], sample_note } }: { profile: Profile }) {
  return (
    <>
      <Blocks blocks={blocks} />
      {bars && bars.length > 1 && (
        <figure class="values-histogram" aria-label="Histogram">
          <Bars bars={bars} label={bars.map(({ title }) => title).join("; ")} />
          <figcaption class="line caption">
            {ends.map((end, side) => (
              <code key={side}>{end}</code>
            ))}
            {sample_note && <span class="values-sampled">{sample_note}</span>}
          </figcaption>
        </figure>
      )}
    </>
  );
}

/** A bin with anything in it is never too low to see. */
function Bars({ bars, label }: { bars: readonly Bar[]; label?: string }) {
  return (
    <span class="values-bars" role="img" aria-label={label} aria-hidden={!label}>
      {bars.map(({ height, title }, bin) => (
        <span key={bin} title={label && title}>
          <span style={{ height: height ? `max(${height * 100}%, 2px)` : 0 }} />
        </span>
      ))}
    </span>
  );
}
