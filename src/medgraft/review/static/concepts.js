// The screen of one request: its duplicates, its ranked parents, and where it would sit.

import { editWording, exportDialog, findConcept, newRequest } from "./concept-dialogs.js";
import { button, chance, chip, count, h, heading, meter, notice, show } from "./dom.js";
import { drawHierarchy } from "./hierarchy.js";

const statuses = { accepted: "Accepted", synonym: "Synonym", rejected: "Rejected" };
const ids = (links) => links.map(({ id }) => id);

function draft({ decision, proposal, cards }) {
  const accepted = decision?.status === "accepted";
  return {
    parents: new Set((accepted ? decision.parents : ids(proposal.parents)).filter((id) => id in cards)),
    children: new Set((accepted ? decision.children : ids(proposal.children)).filter((id) => id in cards)),
    wording: decision?.wording ?? null,
    comment: decision?.comment ?? "",
    found: {},
  };
}

/** The ranked parents, after any that were proposed, requested or found without being among them. */
function candidates(item, draft, cards) {
  const ranked = ids(item.parents);
  const known = [...item.parents, ...item.proposal.parents, ...item.requested_parents];
  const others = [...Object.keys(draft.found), ...(item.decision?.parents ?? []), ...ids(known)];
  return [...new Set([...others.filter((id) => !ranked.includes(id)), ...ranked])]
    .filter((id) => id in cards)
    .map((id) => ({ ...cards[id], probability: known.find((each) => each.id === id)?.probability }));
}

const reference = (card) =>
  card.request
    ? chip(`request ${card.request.number}, ${card.request.status === "open" ? "not reviewed" : card.request.status}`, "new")
    : h("span.id", null, card.id);

function choiceRow(card, chosen, toggle, key, ...details) {
  const tag = card.semantic_tag && h("span.muted", null, `(${card.semantic_tag})`);
  return h(
    "button.choice",
    { role: "checkbox", "aria-checked": chosen, onclick: toggle },
    h("span.box"),
    h("span.about", null, h("span.name", null, h("b", null, card.name), tag, reference(card), card.chip), details),
    h("span.odds", null, card.probability != null && [meter(card.probability), chance(card.probability)]),
    h("span.key", null, key != null && h("kbd", null, key)),
  );
}

function siblings({ siblings, children, request }) {
  const shown = siblings.slice(0, 3);
  if (!children) return !request && h("span.siblings", null, "It would be the first child.");
  const more = children > shown.length ? ` and ${children - shown.length} more` : "";
  return h("span.siblings", null, "Beside ", shown.map((name) => h("i", null, name)), more);
}

/** A concept's synonyms, with any that is this very name first. */
function alsoCalled({ synonyms }, name) {
  const same = (text) => text.toLowerCase() === name.toLowerCase();
  return synonyms.length > 0 && `Also called ${synonyms.toSorted((a, b) => same(b) - same(a)).join(" · ")}`;
}

function screen(desk, item, draft) {
  const cards = () => ({ ...item.cards, ...draft.found });
  const wording = () => draft.wording ?? item;
  const [top, parents, moves, drawing] = [h("header.request"), h("div.choices"), h("section"), h("div.drawing")];
  const decide = (choice) => desk.decide({ ...choice, wording: draft.wording, comment: draft.comment });
  const accept = () => decide({ status: "accepted", parents: [...draft.parents], children: [...draft.children] });
  const reject = () => decide({ status: "rejected" });
  const edit = () => editWording(wording(), (edited) => ((draft.wording = edited), paint()));
  const makeSynonym = ({ id }) => decide({ status: "synonym", of: id });
  const duplicates = item.duplicates.map((each) => ({ ...each, card: item.cards[each.id] }));
  const synonym = () =>
    findConcept(`Make “${wording().name}” a synonym of`, duplicates.flatMap(({ card }) => card ?? []), makeSynonym);
  const find = () =>
    findConcept("Find another parent", [], (card) => {
      draft.found[card.id] = card;
      draft.parents.add(card.id);
      paint();
    });
  const toggle = (chosen, id) => {
    if (id && !chosen.delete(id)) chosen.add(id);
    paint();
  };

  function paintRequest() {
    const { name, definition, synonyms } = wording();
    const { decision, earlier } = item;
    const label = `Request ${item.number}${item.id ? ` · ${item.id}` : ""}`;
    const lost = (decision?.parents ?? []).filter((id) => !(id in item.cards));
    show(
      top,
      h("div.eyebrow", null, label, draft.wording && chip("edited"), button("Edit", "E", edit, "quiet")),
      h("h1", null, name || "(no name)"),
      definition && h("p", null, definition),
      synonyms.length > 0 && h("p.muted", null, "Also called ", synonyms.join(" · ")),
      item.problem && notice("warn", item.problem),
      earlier && notice("warn", `With other details, this request was marked “${statuses[earlier.status]}”.`),
      decision?.of && notice("info", "Made a synonym of ", h("b", null, item.cards[decision.of]?.name ?? decision.of), "."),
      lost.length > 0 && notice("bad", `It was accepted under ${lost.join(", ")}, which this terminology lacks.`),
    );
  }

  function paint() {
    const all = cards();
    const focused = [...element.querySelectorAll(".choice")].indexOf(document.activeElement);
    const parentRow = (card, place) =>
      choiceRow(
        { ...card, chip: ids(item.requested_parents).includes(card.id) && chip("requester's choice") },
        draft.parents.has(card.id),
        () => toggle(draft.parents, card.id),
        place < 10 ? (place + 1) % 10 : null,
        card.definition && h("span.definition", null, card.definition),
        siblings(card),
      );
    const movable = [...new Set([...ids(item.proposal.children), ...(item.decision?.children ?? [])])];
    const childRow = (card) =>
      choiceRow(
        { ...card, probability: item.proposal.children.find(({ id }) => id === card.id)?.probability },
        draft.children.has(card.id),
        () => toggle(draft.children, card.id),
      );
    const rows = movable.flatMap((id) => all[id] ?? []).map(childRow);
    paintRequest();
    show(parents, candidates(item, draft, all).map(parentRow));
    show(moves, rows.length > 0 && [heading("Move under it"), h("div.choices", null, rows)]);
    const [above, below] = [draft.parents, draft.children].map((chosen) => [...chosen].map((id) => all[id]));
    drawHierarchy(drawing, wording().name, above, below);
    acceptButton.firstChild.textContent = above.length ? `Accept under ${count(above.length, "parent")}` : "Accept";
    acceptButton.disabled = !above.length;
    element.querySelectorAll(".choice")[focused]?.focus();
  }

  const duplicateRow = ({ card, ...each }) =>
    h(
      "div.duplicate",
      null,
      h(
        "span.about",
        null,
        h("span.name", null, h("b", null, card?.name ?? each.name), reference(card ?? each), !card && chip("retired")),
        card && h("span.definition", null, card.definition ?? alsoCalled(card, item.name)),
        h("span.siblings", null, [each.reason, card?.path.length && `under ${card.path.at(-1).name}`].filter(Boolean).join(" · ")),
      ),
      h("span.odds", null, each.probability != null && chance(each.probability)),
      card && button("Make synonym", null, () => makeSynonym(card)),
    );

  // Enter does what the results propose, and they do not propose to add a concept twice.
  const same = !item.decision && item.cards[item.duplicate_of];
  const sameButton = same && button("Make synonym", "Enter", () => makeSynonym(same), "primary");
  const acceptButton = button("Accept", same ? "A" : "Enter", accept, same ? "" : "primary");
  const comment = h("input.comment", {
    value: draft.comment,
    maxlength: 10_000,
    placeholder: "Comment (optional)",
    "aria-label": "Comment",
    oninput: () => (draft.comment = comment.value),
    onkeydown: ({ key }) => ["Enter", "Escape"].includes(key) && comment.blur(),
  });
  const element = h(
    "div.columns",
    null,
    h(
      "div.sheet",
      null,
      top,
      duplicates.length > 0 && h("section.duplicates", null, heading("It may exist already"), duplicates.map(duplicateRow)),
      moves,
      h("section", null, heading("Parents", button("Find another", "F", find, "quiet")), parents),
    ),
    h("aside.side", null, heading("Where it would sit"), drawing),
  );
  const numbered = (key) => toggle(draft.parents, candidates(item, draft, cards())[(Number(key) + 9) % 10]?.id);
  return {
    element,
    shown: paint,
    actions: [sameButton, acceptButton, button("Synonym of…", "S", synonym), button("Reject", "R", reject), comment],
    keys: [
      ...(same ? [{ keys: ["Enter"], does: "Make it a synonym of its duplicate", run: () => makeSynonym(same) }] : []),
      { keys: same ? ["A"] : ["Enter", "A"], does: "Accept under the ticked parents", run: accept },
      { keys: [..."1234567890"], label: ["1", "…", "0"], does: "Tick or untick a parent", run: numbered },
      { keys: ["F"], does: "Find another parent", run: find },
      { keys: ["S"], does: "Make it a synonym", run: synonym },
      { keys: ["R"], does: "Reject", run: reject },
      { keys: ["E"], does: "Edit its wording", run: edit },
      { keys: ["C"], does: "Comment", run: () => comment.focus() },
    ],
  };
}

export default {
  title: "Concepts",
  noun: "request",
  searchHint: "Search requests",
  statuses,
  tags: { duplicate: "Likely duplicates", moves: "Moves concepts", problem: "With a problem", typed: "Typed here" },
  orders: { input: "Sheet order", doubtful: "Least certain first", sure: "Most certain first" },
  row: ({ line, confidence, duplicate, decision }) => ({
    line: [decision ? statuses[decision.status] : duplicate && chip("likely duplicate", "warn"), line && ` ${line}`],
    figure: confidence > 0 && chance(confidence),
  }),
  choice: (decision) => decision,
  draft,
  screen,
  add: newRequest,
  download: exportDialog,
};
