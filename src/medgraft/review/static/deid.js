// The screen of one de-identified note. The draft is the list of its true identifiers.

import { downloads, overlap, ranges, resultPieces, without } from "./deid-parts.js";
import { button, capital, h, heading, notice, show } from "./dom.js";
import { toast } from "./overlays.js";
import { hasWord, noteHeader, pieces, selected } from "./passages.js";

const statuses = { confirmed: "No mistakes", corrected: "Marked" };
const KINDS = ["NAME", "ORGANIZATION", "PLACE", "ADDRESS", "DATE", "AGE", "PHONE", "EMAIL", "ID", "URL"];
const kindName = (label) => (["ID", "URL"].includes(label) ? label : capital(label.toLowerCase()));

function screen(desk, item, draft) {
  const letters = [...item.text];
  const found = ranges(item.found);
  const worded = (spans) => spans.filter((span) => hasWord(letters, span));
  const original = h("div.note-text", { "aria-label": "Original", onmouseup: () => setTimeout(offerMarks) });
  const result = h("div.note-text", { "aria-label": "De-identified" });
  const [menu, tally] = [h("div.menu", { hidden: true }), h("div.mistakes")];

  function change(range, label) {
    const added = label ? [{ ...range, label }] : [];
    draft.marks = [...worded(without(draft.marks, [range])), ...added];
    getSelection().removeAllRanges();
    paint();
  }

  /** Put a stretch back as the de-identifier left it. */
  function restore(range) {
    const touched = found.filter((span) => overlap(span, range));
    draft.marks = [...worded(without(draft.marks, [range, ...touched])), ...touched];
    paint();
  }

  function markSelection(label) {
    const range = selected(original, letters);
    if (range) change(range, label);
    else toast("Select some text in the original first.");
  }

  function offerMarks() {
    const range = selected(original, letters);
    menu.hidden = !range;
    if (!range) return;
    const kinds = KINDS.map((label, place) =>
      button(kindName(label), String((place + 1) % 10), () => change(range, label), "quiet"),
    );
    const removed = draft.marks.some((span) => overlap(span, range));
    show(
      menu,
      h("h2", null, "Mark as missed"),
      h("div", null, kinds),
      removed && button("Not an identifier", "W", () => change(range, null)),
    );
    const box = getSelection().getRangeAt(0).getBoundingClientRect();
    const below = box.bottom + menu.offsetHeight + 70 < innerHeight;
    menu.style.left = `${Math.min(box.left, innerWidth - menu.offsetWidth - 12)}px`;
    menu.style.top = `${below ? box.bottom + 6 : Math.max(60, box.top - menu.offsetHeight - 6)}px`;
  }

  function paint() {
    const missed = worded(without(draft.marks, found)).map((span) => ({ ...span, kind: "missed" }));
    const wrong = worded(without(found, draft.marks)).map((span) => ({ ...span, kind: "wrong" }));
    const mistakes = [...missed, ...wrong].sort((a, b) => a.start - b.start);
    const piece = (text, covering) => {
      const span = covering.find(({ kind }) => kind) ?? covering[0];
      const title = `${kindName(span.label)}: click ${span.kind ? "to take the mark off" : "if it should have stayed"}`;
      const onclick = () => getSelection().isCollapsed && (span.kind ? restore(span) : change(span, null));
      return h(`mark.${span.kind ?? "removed"}`, { title, onclick }, text);
    };
    const entry = (span) =>
      h(
        `button.mistake.${span.kind}`,
        { title: "Take the mark off", onclick: () => restore(span) },
        h("span", null, letters.slice(span.start, span.end).join("")),
        "×",
      );
    menu.hidden = true;
    show(original, pieces(letters, [...found, ...mistakes], piece));
    show(result, resultPieces(item, found, missed));
    show(
      tally,
      mistakes.length
        ? mistakes.map(entry)
        : h("span.hint", null, "Select text that was missed. Click text that should have stayed."),
    );
    const parts = [
      missed.length > 0 && `${missed.length} missed`,
      wrong.length > 0 && `${wrong.length} wrongly removed`,
    ];
    confirmButton.firstChild.textContent = mistakes.length
      ? `Save ${parts.filter(Boolean).join(", ")}`
      : "No mistakes";
  }

  // The texts differ in length, so they keep step by share and not by pixels.
  let leading = original;
  for (const [one, other] of [
    [original, result],
    [result, original],
  ]) {
    one.addEventListener("pointerenter", () => (leading = one));
    one.addEventListener("scroll", () => {
      menu.hidden = true;
      const room = (element) => element.scrollHeight - element.clientHeight;
      if (leading === one) other.scrollTop = (one.scrollTop / room(one)) * room(other);
    });
  }

  const confirm = () => desk.decide(item, { spans: draft.marks });
  const confirmButton = button("No mistakes", "Enter", confirm, "primary");
  const legend = h(
    "span.legend",
    null,
    [
      ["removed", "removed"],
      ["missed", "missed"],
      ["wrong", "wrongly removed"],
    ].map(([kind, text]) => h(`mark.${kind}`, null, text)),
  );
  const scroll = (key) => ((leading = original).scrollTop += key === "ArrowDown" ? 120 : -120);
  return {
    element: h(
      "div.comparison",
      { onmousedown: ({ target }) => (menu.hidden = !menu.contains(target)) },
      noteHeader(item, h("span.spacer"), legend),
      item.earlier &&
        notice("warn", "A note with this id and another text was reviewed; its marks do not apply here."),
      !item.replaced &&
        notice(
          "bad",
          "This result differs from the original outside the spans, so the two may be of different runs.",
        ),
      h(
        "div.pair",
        null,
        h("section", null, heading("Original"), original),
        h("section", null, heading("De-identified"), result),
      ),
      menu,
    ),
    shown: paint,
    actions: [confirmButton, tally],
    keys: [
      { keys: ["Enter"], does: "Save the marks, or confirm that there are none", run: confirm },
      {
        keys: [..."1234567890"],
        label: ["1", "…", "0"],
        does: "The selection was missed, and is of this kind",
        run: (key) => markSelection(KINDS[(Number(key) + 9) % 10]),
      },
      { keys: ["W"], does: "The selection is not an identifier", run: () => markSelection(null) },
      { keys: ["ArrowUp", "ArrowDown"], label: ["↑", "↓"], does: "Scroll", run: scroll, repeats: true },
    ],
  };
}

export default {
  title: "De-identification",
  noun: "note",
  searchHint: "Search ids, patients and text",
  statuses,
  tags: {
    none: "Nothing removed",
    ...Object.fromEntries([...KINDS, "TIME", "BOILERPLATE"].map((label) => [label, kindName(label)])),
  },
  orders: { shuffled: "Random order", input: "Input order" },
  row: ({ line, found, decision }) => ({
    line,
    figure: decision?.missed
      ? [h("b.leak", null, decision.missed), "missed"]
      : [h("b", null, found), "removed"],
  }),
  choice: ({ spans }) => ({ spans: ranges(spans) }),
  draft: ({ decision, found }) => ({ marks: ranges(decision?.spans ?? found) }),
  screen,
  download: downloads,
};
