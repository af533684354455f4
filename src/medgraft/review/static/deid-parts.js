// Arithmetic on spans, and the parts of a de-identified note's screen.

import { count, h, notice } from "./dom.js";
import { dialog, offer } from "./overlays.js";
import { pieces } from "./passages.js";
import { ask, download } from "./server.js";

export const ranges = (spans) => spans.map(([start, end, label]) => ({ start, end, label }));
export const overlap = (a, b) => a.start < b.end && b.start < a.end;

/** The parts of `spans` that lie outside all of `cuts`. */
export const without = (spans, cuts) =>
  cuts.reduce(
    (left, cut) =>
      left.flatMap((span) =>
        overlap(span, cut)
          ? [
              { ...span, end: cut.start },
              { ...span, start: cut.end },
            ].filter(({ start, end }) => start < end)
          : span,
      ),
    spans,
  );

/** The result, with its replacements and the missed identifiers that are still in it. */
export function resultPieces({ result, replaced }, found, missed) {
  if (!replaced) return result;
  const letters = [...result];
  const leaks = missed.map(({ start, end }) => {
    const before = found.findLastIndex((span) => span.end <= start);
    const shift = before < 0 ? 0 : replaced[before][1] - found[before].end;
    return { start: start + shift, end: Math.min(end + shift, letters.length), kind: "missed" };
  });
  const stretches = [...ranges(replaced), ...leaks].filter(({ start, end }) => start < end);
  return pieces(letters, stretches, (text, [{ kind }]) => h(`mark.${kind ?? "removed"}`, null, text));
}

export async function downloads() {
  const figures = await ask("review/deid/figures");
  const share = (value) => (value == null ? "–" : `${(100 * value).toFixed(1)}%`);
  const names = { recall: "Recall", precision: "Precision", leak_free: "Notes with no leak" };
  dialog({
    title: `Measured on ${count(figures.notes, "reviewed note")}`,
    content: [
      h(
        "div.figures",
        null,
        Object.entries(names).map(([name, text]) =>
          h("div", null, h("strong", null, share(figures[name])), text),
        ),
      ),
      offer("report.html", "Report", "These figures by kind of identifier, with no note text."),
      offer(
        "marked.jsonl",
        "Marked notes",
        "The original text with its identifiers, to measure other settings on. Keep it private.",
        "medgraft notes deid-evaluate marked.jsonl",
      ),
    ],
    submit: async (_, file) => notice("good", `Downloaded ${(await download(`review/deid/${file}`)).name}.`),
  });
}
