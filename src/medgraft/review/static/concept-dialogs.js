// Searching the terminology, wording a request, and downloading the decisions.

import { count, debounce, h, notice, show } from "./dom.js";
import { dialog, field } from "./overlays.js";
import { ask, download } from "./server.js";

/** Search as you type. `suggested` cards are listed until there is a query. */
export function findConcept(title, suggested, pick) {
  let [cards, active, answered] = [suggested, 0, ""];
  const list = h("div.matches", { role: "listbox" });

  function paint() {
    const match = (card, place) =>
      h(
        "div.match",
        {
          role: "option",
          "aria-selected": place === active,
          onclick: () => ((active = place), form.requestSubmit()),
        },
        h(
          "span.name",
          null,
          h("b", null, card.name),
          card.semantic_tag && h("span.muted", null, `(${card.semantic_tag})`),
          h("span.id", null, card.request ? `request ${card.request.number}` : card.id),
        ),
        h(
          "span.definition",
          null,
          card.definition ?? (card.synonyms.length > 0 && `Also called ${card.synonyms.join(" · ")}`),
        ),
        h(
          "span.siblings",
          null,
          card.path
            .slice(-2)
            .map(({ name }) => name)
            .join(" › "),
        ),
      );
    const empty = answered
      ? "No concept has all of those words."
      : "Type words of a name or synonym, or an id.";
    show(list, cards.length ? cards.map(match) : h("p.muted", null, empty));
    list.querySelector("[aria-selected=true]")?.scrollIntoView({ block: "nearest" });
  }

  async function search() {
    const text = input.value.trim();
    if (text === answered) return;
    const found = text ? await ask(`review/concepts/search?${new URLSearchParams({ text })}`) : suggested;
    // A second answer to the same words must not undo the arrow keys.
    if (text !== input.value.trim() || text === answered) return;
    [cards, active, answered] = [found, 0, text];
    paint();
  }

  function onkeydown(event) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step || !cards.length) return;
    event.preventDefault();
    active = (active + step + cards.length) % cards.length;
    paint();
  }

  async function submit() {
    // Enter can outrun the search. It then picks only if the whole query still leads to what was on show.
    const shown = cards[active];
    await search();
    const current = form.isConnected && answered === input.value.trim();
    if (!current || !shown || cards[active]?.id !== shown.id) return h("span");
    await pick(cards[active]);
  }

  const input = h("input", {
    "aria-label": "Name or id",
    maxlength: 500,
    oninput: debounce(search, 100),
    onkeydown,
  });
  const { form } = dialog({ title, content: [input, list], action: "Choose", submit });
  paint();
}

function wordingDialog(title, action, { name = "", definition, synonyms = [] }, use) {
  const content = [
    field("Name", h("input", { name: "name", value: name, required: true })),
    field(
      "Definition",
      h("textarea", { name: "definition", rows: 3 }, definition),
      "Optional. It helps to open with the kind of thing.",
    ),
    field(
      "Synonyms",
      h("textarea", { name: "synonyms", rows: 3 }, synonyms.join("\n")),
      "Optional; one a line.",
    ),
  ];
  const submit = async (fields) =>
    void (await use({ ...fields, synonyms: fields.synonyms.split(/\r?\n/).filter((line) => line.trim()) }));
  const patience = "Placing… The first request can wait for a large terminology to be indexed.";
  dialog({ title, action, content, submit, patience });
}

export const editWording = (wording, use) =>
  wordingDialog("Edit the wording", "Use this wording", wording, use);

export const newRequest = (desk) =>
  wordingDialog("New request", "Place it", {}, async (wording) =>
    desk.filter((await ask("review/concepts/items", wording)).key),
  );

const FORMATS = {
  robot: ["ROBOT template", ".tsv"],
  obo: ["OBO stanzas", ".obo"],
  kgcl: ["KGCL for OAK", ".kgcl"],
  "kgcl-java": ["KGCL for ROBOT", ".kgcl"],
  rf2: ["RF2 delta", ".zip"],
  xlsx: ["Sheet of all decisions", ".xlsx"],
  csv: ["Sheet of all decisions", ".csv"],
};
let lastOrder = {};

export function exportDialog({ about, progress }) {
  const formats = Object.entries(FORMATS).filter(([format]) => about.snomed || format !== "rf2");
  const chosen = lastOrder.format ?? (about.snomed ? "rf2" : "robot");
  const option = ([value, [name, ending]]) =>
    h(
      "label",
      null,
      h("input", { type: "radio", name: "format", value, checked: value === chosen }),
      name,
      h("span.id", null, ending),
    );
  const text = (name, placeholder) =>
    h("input", { name, placeholder, value: lastOrder[name], required: name !== "module" });
  const prefix = about.example.replace(/\d+$/, "");
  const idFields = h(
    "fieldset.fields",
    null,
    about.snomed
      ? [
          field("Your namespace", text("namespace", "7 digits")),
          field("Your module", text("module", "Its SCTID"), "For an RF2 delta."),
        ]
      : field(
          "Your range of ids",
          text("ids", `${prefix}9000001-${prefix}9000999`),
          "A concept keeps its id from one download to the next.",
        ),
  );
  const summary = `${progress.accepted ?? 0} accepted, ${count(progress.synonym ?? 0, "synonym")}, ${progress.rejected ?? 0} rejected and ${progress.open} not reviewed.`;

  async function submit(order) {
    const { name, remarks } = await download("review/concepts/export", order);
    lastOrder = { ...lastOrder, ...order };
    const odd = remarks.filter((each) => (each.left_out && each.left_out !== "synonym") || each.note);
    const line = (each) =>
      h("li", null, `Request ${each.row}, ${each.name}: ${each.note ?? `left out (${each.left_out})`}`);
    const issued = remarks.filter((each) => each.id).length;
    const synonyms = remarks.filter((each) => each.left_out === "synonym" && !each.note).length;
    const held = [issued && count(issued, "new concept"), synonyms && count(synonyms, "synonym")].filter(
      Boolean,
    );
    return [
      notice("good", `Downloaded ${name}${held.length ? ` with ${held.join(" and ")}` : ""}.`),
      odd.length > 0 && h("ul.notice.warn", null, odd.map(line)),
    ];
  }

  const content = [h("p.muted", null, summary), h("div.formats", null, formats.map(option)), idFields];
  const { form } = dialog({ title: "Download the decisions", action: "Download", content, submit });
  const fit = () =>
    (idFields.hidden = idFields.disabled = ["xlsx", "csv"].includes(form.elements.format.value));
  form.addEventListener("change", fit);
  fit();
}
