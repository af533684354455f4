// The parts of a scored note's screen.

import { chance, count, h, notice } from "./dom.js";
import { dialog, offer } from "./overlays.js";
import { meaningOf, nameOf, written } from "./scales.js";
import { download } from "./server.js";

export function evidenceRanges({ scores, past }) {
  const range = (target, [start, end, reading]) => ({ target, start, end, reading });
  return [
    ...Object.entries(scores).flatMap(([target, { evidence }]) =>
      evidence.map((each) => range(target, each)),
    ),
    ...past.map(({ evidence }) => range(null, evidence)),
  ];
}

/** A target with a button for each of its labels. */
export function targetRow(target, score, value, { main, active, set, focus }) {
  const { name, labels } = target;
  const odds = new Map(score.probabilities);
  const step = (label) =>
    h(
      `button.step.${label === score.value ? "given" : ""}`,
      {
        role: "radio",
        tabindex: -1,
        "aria-checked": label === value,
        title: label === null ? "The note gives no basis" : meaningOf(name, label),
        onclick: (event) => (event.stopPropagation(), set(target, label)),
      },
      written(name, label),
      odds.size > 0 &&
        labels.length <= 8 &&
        h("small", null, odds.has(label) ? chance(odds.get(label)) : "none"),
    );
  const changed = value !== score.value;
  const source = [
    score.lower_bound && "or more",
    score.source,
    score.probability != null && chance(score.probability),
  ];
  return h(
    `div.target.${main ? "main" : ""}.${changed ? "changed" : ""}`,
    { role: "radiogroup", "aria-label": nameOf(name), "aria-current": active, onclick: () => focus(target) },
    h(
      "div.label",
      null,
      h("b", null, nameOf(name)),
      main && h("strong", null, written(name, value)),
      h("small", null, changed ? `was ${written(name, score.value)}` : source.filter(Boolean).join(" · ")),
    ),
    h("div.steps", null, [null, ...labels].map(step)),
  );
}

export function downloads({ about, progress }) {
  const quoted = (text) => (/^[\w.-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`);
  const command = `medgraft notes train ${quoted(about.source)} --target ${quoted(about.targets[0].name)} --labels labels.csv -o model`;
  const description = `The values of ${count(progress.all - progress.open, "reviewed note")}, by id, with no text.`;
  const shared = `${count(about.shared, "id")} ${about.shared > 1 ? "are" : "is"} shared by different notes, which only labelled.jsonl can tell apart.`;
  async function submit(_, file) {
    const { name, remarks: left } = await download(`review/notes/${file}`);
    const lacks = `It lacks ${count(left ?? 0, "note")} with a shared id; labelled.jsonl has them all.`;
    return [notice("good", `Downloaded ${name}.`), left > 0 && notice("warn", lacks)];
  }
  dialog({
    title: "Download the labels",
    content: [
      about.shared > 0 && notice("warn", shared),
      offer("labels.csv", "Labels for training", description, command),
      offer(
        "labels.xlsx",
        "The same as a workbook",
        "A spreadsheet keeps ids such as 007 whole in this one.",
      ),
      offer(
        "labelled.jsonl",
        "Labelled notes",
        "The reviewed notes with their text and values, to train or evaluate on. Keep it private.",
      ),
    ],
    submit,
  });
}
