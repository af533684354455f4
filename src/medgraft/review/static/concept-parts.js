// The parts of a request's screen.

import { button, chance, chip, h, meter, notice } from "./dom.js";

const reference = (card) =>
  card.request
    ? chip(
        `request ${card.request.number}, ${card.request.status === "open" ? "not reviewed" : card.request.status}`,
        "new",
      )
    : h("span.id", null, card.id);

export function choiceRow(card, chosen, toggle, key, ...details) {
  const tag = card.semantic_tag && h("span.muted", null, `(${card.semantic_tag})`);
  return h(
    "button.choice",
    { role: "checkbox", "aria-checked": chosen, onclick: toggle },
    h("span.box"),
    h(
      "span.about",
      null,
      h("span.name", null, h("b", null, card.name), tag, reference(card), card.chip),
      details,
    ),
    h("span.odds", null, card.probability != null && [meter(card.probability), chance(card.probability)]),
    h("span.key", null, key != null && h("kbd", null, key)),
  );
}

export function siblings({ siblings, children, request }) {
  const shown = siblings.slice(0, 3);
  if (!children) return !request && h("span.siblings", null, "It would be the first child.");
  const more = children > shown.length ? ` and ${children - shown.length} more` : "";
  return h(
    "span.siblings",
    null,
    "Beside ",
    shown.map((name) => h("i", null, name)),
    more,
  );
}

/** A concept's synonyms, with any that is this very name first. */
function alsoCalled({ synonyms }, name) {
  const same = (text) => text.toLowerCase() === name.toLowerCase();
  return synonyms.length > 0 && `Also called ${synonyms.toSorted((a, b) => same(b) - same(a)).join(" · ")}`;
}

export const duplicateRow = ({ card, ...each }, name, makeSynonym) =>
  h(
    "div.duplicate",
    null,
    h(
      "span.about",
      null,
      h(
        "span.name",
        null,
        h("b", null, card?.name ?? each.name),
        reference(card ?? each),
        !card && chip("retired"),
      ),
      card && h("span.definition", null, card.definition ?? alsoCalled(card, name)),
      h(
        "span.siblings",
        null,
        [each.reason, card?.path.length && `under ${card.path.at(-1).name}`].filter(Boolean).join(" · "),
      ),
    ),
    h("span.odds", null, each.probability != null && chance(each.probability)),
    card && button("Make synonym", null, () => makeSynonym(card)),
  );

export function requestHeader(item, edited, statuses, edit) {
  const { name, definition, synonyms } = edited ?? item;
  const { decision, earlier } = item;
  const label = `Request ${item.number}${item.id ? ` · ${item.id}` : ""}`;
  const lost = (decision?.parents ?? []).filter((id) => !(id in item.cards));
  return [
    h("div.eyebrow", null, label, edited && chip("edited"), button("Edit", "E", edit, "quiet")),
    h("h1", null, name || "(no name)"),
    definition && h("p", null, definition),
    synonyms.length > 0 && h("p.muted", null, "Also called ", synonyms.join(" · ")),
    item.problem && notice("warn", item.problem),
    earlier && notice("warn", `With other details, this request was marked “${statuses[earlier.status]}”.`),
    decision?.of &&
      notice("info", "Made a synonym of ", h("b", null, item.cards[decision.of]?.name ?? decision.of), "."),
    lost.length > 0 &&
      notice("bad", `It was accepted under ${lost.join(", ")}, which this terminology lacks.`),
  ];
}
