// The screen of one request: its duplicates, its ranked parents, and where it would sit.

import { editWording, exportDialog, findConcept, newRequest } from "./concept-dialogs.js";
import { choiceRow, duplicateRow, requestHeader, siblings } from "./concept-parts.js";
import { button, chance, chip, count, h, heading, show } from "./dom.js";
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

function screen(desk, item, draft) {
  const cards = () => ({ ...item.cards, ...draft.found });
  const wording = () => draft.wording ?? item;
  const [top, parents, moves, drawing] = [
    h("header.request"),
    h("div.choices"),
    h("section"),
    h("div.drawing"),
  ];
  const decide = (choice) => desk.decide(item, { ...choice, wording: draft.wording, comment: draft.comment });
  const accept = () =>
    decide({ status: "accepted", parents: [...draft.parents], children: [...draft.children] });
  const reject = () => decide({ status: "rejected" });
  const edit = () => editWording(wording(), (edited) => ((draft.wording = edited), paint()));
  const makeSynonym = ({ id }) => decide({ status: "synonym", of: id });
  const duplicates = item.duplicates.map((each) => ({ ...each, card: item.cards[each.id] }));
  const synonym = () =>
    findConcept(
      `Make “${wording().name}” a synonym of`,
      duplicates.flatMap(({ card }) => card ?? []),
      makeSynonym,
    );
  const find = () =>
    findConcept("Find another parent", [], (card) => {
      draft.found[card.id] = card;
      draft.parents.add(card.id);
      draft.touched = true;
      paint();
    });
  const toggle = (chosen, id) => {
    if (id && !chosen.delete(id)) chosen.add(id);
    draft.touched = true;
    paint();
  };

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
    show(top, requestHeader(item, draft.wording, statuses, edit));
    show(parents, candidates(item, draft, all).map(parentRow));
    show(moves, rows.length > 0 && [heading("Move under it"), h("div.choices", null, rows)]);
    const [above, below] = [draft.parents, draft.children].map((chosen) => [...chosen].map((id) => all[id]));
    drawHierarchy(drawing, wording().name, above, below);
    const label = above.length ? `Accept under ${count(above.length, "parent")}` : "Accept";
    const acceptButton = button(label, same() ? "A" : "Enter", accept, same() ? "" : "primary");
    acceptButton.disabled = !above.length;
    show(buttons, same() && button("Make synonym", "Enter", confirm, "primary"), acceptButton);
    element.querySelectorAll(".choice")[focused]?.focus();
  }

  // Until something is changed, Enter does what the results propose, which is never to add a concept twice.
  const same = () => !item.decision && !draft.touched && !draft.wording && item.cards[item.duplicate_of];
  const confirm = () => (same() ? makeSynonym(same()) : accept());
  const buttons = h("span.group");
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
      duplicates.length > 0 &&
        h(
          "section.duplicates",
          null,
          heading("It may exist already"),
          duplicates.map((each) => duplicateRow(each, item.name, makeSynonym)),
        ),
      moves,
      h("section", null, heading("Parents", button("Find another", "F", find, "quiet")), parents),
    ),
    h("aside.side", null, heading("Where it would sit"), drawing),
  );
  const numbered = (key) =>
    toggle(draft.parents, candidates(item, draft, cards())[(Number(key) + 9) % 10]?.id);
  return {
    element,
    shown: paint,
    actions: [buttons, button("Synonym of…", "S", synonym), button("Reject", "R", reject), comment],
    keys: [
      { keys: ["Enter"], does: "Accept, or merge a certain duplicate", run: confirm },
      { keys: ["A"], does: "Accept under the ticked parents", run: accept },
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
  tags: {
    duplicate: "Duplicates",
    moves: "With moves",
    problem: "Problems",
    typed: "Typed here",
  },
  orders: { input: "Sheet order", doubtful: "Least certain first", sure: "Most certain first" },
  row: ({ line, confidence, duplicate, decision }) => ({
    line: [
      decision ? statuses[decision.status] : duplicate && chip("likely duplicate", "warn"),
      line && `${decision ? " ·" : ""} ${line}`,
    ],
    figure: confidence > 0 && chance(confidence),
  }),
  choice: (decision) => decision,
  draft,
  screen,
  add: newRequest,
  download: exportDialog,
};
