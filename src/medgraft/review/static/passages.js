// Text with marked stretches. The server counts characters, and JavaScript counts UTF-16 units.

import { h } from "./dom.js";

/**
 * The text in pieces that each lie wholly inside or outside every range `{ start, end }`.
 * `wrap(text, ranges, start)` makes the element of a piece that some ranges cover.
 */
export function pieces(letters, ranges, wrap) {
  const cuts = [...new Set([0, letters.length, ...ranges.flatMap(({ start, end }) => [start, end])])].sort(
    (a, b) => a - b,
  );
  const waiting = ranges.toSorted((a, b) => b.start - a.start);
  let covering = [];
  return cuts.slice(1).map((end, place) => {
    const start = cuts[place];
    while (waiting.at(-1)?.start <= start) covering.push(waiting.pop());
    covering = covering.filter((range) => range.end > start);
    const text = letters.slice(start, end).join("");
    return covering.length ? wrap(text, [...covering], start) : h("span", null, text);
  });
}

const inWord = (letter) => letter !== undefined && /[\p{L}\p{N}\p{M}]/u.test(letter);
export const hasWord = (letters, { start, end }) => letters.slice(start, end).some(inWord);

/** What is selected inside `element`, as `{ start, end }` and widened to whole words; or null. */
export function selected(element, letters) {
  const selection = getSelection();
  if (selection.isCollapsed || !selection.getRangeAt(0).intersectsNode(element)) return null;
  const range = selection.getRangeAt(0);
  const offset = (node, within, outside) => {
    if (!element.contains(node)) return outside;
    const before = new Range();
    before.setStart(element, 0);
    before.setEnd(node, within);
    return [...before.toString()].length;
  };
  let start = offset(range.startContainer, range.startOffset, 0);
  let end = offset(range.endContainer, range.endOffset, letters.length);
  while (start < end && !inWord(letters[start])) start++;
  while (start < end && !inWord(letters[end - 1])) end--;
  if (start === end) return null;
  while (inWord(letters[start - 1])) start--;
  while (inWord(letters[end])) end++;
  return { start, end };
}

/** A note's id, patient and date, above its text. */
export const noteHeader = ({ id, patient_id, date, visit }, ...extras) =>
  h(
    "header.note-header",
    null,
    h("h1", null, id),
    h(
      "span.muted",
      null,
      [patient_id && `Patient ${patient_id}`, date ?? (visit && `visit ${visit}`)]
        .filter(Boolean)
        .join(" · "),
    ),
    extras,
  );
