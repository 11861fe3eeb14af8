import type { Explained } from "../../../protocol";
import { Blocks } from "../../Blocks";

/** An explanation: what to do about it first, since that is what a narrow panel must show. */
export function Steps({ explained: { verdict = [], steps = [] } }: { explained: Explained }) {
  return (
    <>
      <Blocks blocks={verdict} />
      {steps.length > 0 && (
        <ol class="steps" aria-label="Steps">
          {steps.map(({ source, outcome, rule, drawing }, index) => (
            <li key={index} class={outcome ? undefined : "stopped"}>
              <code class="step-source">{source}</code>
              {outcome && <div class="step-outcome mono">{outcome}</div>}
              {rule && <div class="muted">{rule}</div>}
              {drawing && <pre>{drawing}</pre>}
            </li>
          ))}
        </ol>
      )}
    </>
  );
}
