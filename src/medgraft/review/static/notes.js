// The screen of one scored note: its evidence, the values to confirm, and the patient's course.

import { drawCourse } from "./course.js";
import { button, capital, chance, chip, count, h, heading, notice, show } from "./dom.js";
import { downloads, evidenceRanges, targetRow } from "./note-parts.js";
import { noteHeader, pieces } from "./passages.js";
import { SUBSCORES, Typist, meaningOf, nameOf, written } from "./scales.js";
import { ask } from "./server.js";

const statuses = { confirmed: "Confirmed", corrected: "Corrected" };

function draft({ scores, decision }, { targets }) {
  const value = (name) => (decision && name in decision.values ? decision.values[name] : scores[name].value);
  return Object.fromEntries(targets.map(({ name }) => [name, value(name)]));
}

function screen(desk, item, values) {
  const { targets } = desk.about;
  const letters = [...item.text];
  const [rows, reasons, check, course] = [
    h("div.targets"),
    h("div.reasons"),
    h("div.check"),
    h("section.course"),
  ];
  let active = targets[0];
  let typist;

  const marks = [];
  const mark = (text, ranges) => {
    const target = targets.find(({ name }) => ranges.some((range) => range.target === name));
    const title = ranges.map(({ reading }) => reading).join("\n");
    const element = h(
      target ? "mark" : "mark.past",
      { title, onclick: () => target && focus(target, false) },
      text,
    );
    marks.push({ element, ranges });
    return element;
  };
  const text = h(
    "div.note-text",
    null,
    item.text ? pieces(letters, evidenceRanges(item), mark) : h("i.muted", null, "This note is empty."),
  );
  const reveal = (test) =>
    marks.find(({ ranges }) => ranges.some(test))?.element.scrollIntoView({ block: "center" });

  function focus(target, scroll = true) {
    active = target;
    typist = new Typist();
    paint();
    if (scroll) reveal((range) => range.target === target.name);
  }

  function set(target, value) {
    values[target.name] = value;
    if (target !== active) typist = new Typist();
    active = target;
    paint();
    calculate();
  }

  function paint() {
    const { name } = active;
    const { evidence } = item.scores[name];
    const reason = ([start, end, reading]) =>
      h(
        "button.reason",
        { onclick: () => reveal((range) => range.start === start) },
        h("q", null, letters.slice(start, end).join("")),
        h("small", null, reading),
      );
    const row = (each, place) =>
      targetRow(each, item.scores[each.name], values[each.name], {
        main: !place,
        active: each === active,
        set,
        focus,
      });
    show(rows, targets.map(row));
    show(
      reasons,
      heading(`Evidence for ${nameOf(name)}`, h("span.muted", null, meaningOf(name, values[name]))),
      evidence.length ? evidence.map(reason) : h("p.muted", null, "No passage was found."),
    );
    for (const { element, ranges } of marks)
      element.classList.toggle(
        "active",
        ranges.some(({ target }) => target === name),
      );
    const changes = targets.filter((each) => values[each.name] !== item.scores[each.name].value).length;
    confirmButton.firstChild.textContent = changes ? `Save ${count(changes, "correction")}` : "Confirm";
    drawCourse(course, item, active, values[name], (key) => desk.open(key));
  }

  /** Offer the step that the grades give, where it is not the one chosen. */
  async function calculate() {
    const grades = Object.fromEntries(
      SUBSCORES.filter((name) => Number.isInteger(values[name])).map((name) => [name, values[name]]),
    );
    const edss = targets.find(({ name }) => name === "edss");
    if (!edss || !Object.keys(grades).length) return show(check);
    const asked = JSON.stringify(values);
    const { edss: step, lower_bound } = await ask("edss", grades);
    if (asked !== JSON.stringify(values)) return;
    const agrees = step === values.edss || (lower_bound && values.edss > step);
    const sentence = `These grades give EDSS ${written("edss", step)}${lower_bound ? " or more" : ""}.`;
    show(
      check,
      notice(
        agrees || values.edss == null ? "info" : "warn",
        sentence,
        step !== values.edss && button("Use it", null, () => set(edss, step)),
      ),
    );
  }

  function shift(key) {
    const labels = [null, ...active.labels];
    const place = labels.indexOf(values[active.name]) + (key === "ArrowRight" ? 1 : -1);
    if (place in labels) set(active, labels[place]);
  }

  function type(key) {
    const label = typist.label(key, active, values[active.name]);
    if (label !== undefined) set(active, label);
  }

  const move = (key) => focus(targets[targets.indexOf(active) + (key === "ArrowDown" ? 1 : -1)] ?? active);
  const confirm = () => desk.decide(item, { values });
  const confirmButton = button("Confirm", "Enter", confirm, "primary");
  const before = item.earlier?.values ?? {};
  const labelled = Object.keys(before)
    .filter((name) => before[name] != null)
    .map((name) => `${nameOf(name)} ${written(name, before[name])}`);
  return {
    element: h(
      "div.columns",
      null,
      h(
        "div.note",
        null,
        noteHeader(item),
        item.flags.map((flag) => notice("warn", flag)),
        item.earlier &&
          notice(
            "warn",
            `A note with this id and another text was labelled: ${labelled.join(", ") || "no scores"}.`,
          ),
        text,
        course,
      ),
      h("aside.side", null, rows, check, reasons),
    ),
    shown: () => (focus(active), calculate()),
    actions: [
      confirmButton,
      h(
        "span.hint",
        null,
        h("kbd", null, "↑"),
        h("kbd", null, "↓"),
        "choose a score",
        h("kbd", null, "←"),
        h("kbd", null, "→"),
        "change it",
      ),
    ],
    keys: [
      { keys: ["Enter"], does: "Confirm the values as shown", run: confirm },
      {
        keys: ["ArrowUp", "ArrowDown"],
        label: ["↑", "↓"],
        does: "Choose a score and see its evidence",
        run: move,
        repeats: true,
      },
      {
        keys: ["ArrowLeft", "ArrowRight"],
        label: ["←", "→"],
        does: "Lower or raise it",
        run: shift,
        repeats: true,
      },
      { keys: [..."0123456789.,"], label: ["0", "…", "9"], does: "Type it, such as 6.5", run: type },
      {
        keys: ["-", "Backspace", "Delete"],
        label: ["-"],
        does: "The note gives no basis",
        run: () => set(active, null),
      },
    ],
  };
}

export default {
  title: "Notes",
  noun: "note",
  searchHint: "Search ids, patients and text",
  statuses,
  tags: {
    flagged: "Flagged",
    ...Object.fromEntries(["stated", "derived", "model"].map((tag) => [tag, capital(tag)])),
    none: "No score",
  },
  orders: {
    doubtful: "Least certain first",
    sure: "Most certain first",
    input: "Input order",
    shuffled: "Random order",
  },
  row({ line, value, source, lower_bound, probability, flagged, decision }, { targets: [{ name }] }) {
    const reviewed = decision && name in decision.values;
    const detail = reviewed ? statuses[decision.status] : probability != null ? chance(probability) : source;
    return {
      line: [flagged && !decision && chip("flagged", "warn"), " ", line],
      figure: [
        h(
          "b",
          null,
          !reviewed && lower_bound && "≥ ",
          written(name, reviewed ? decision.values[name] : value),
        ),
        detail,
      ],
    };
  },
  choice: ({ values }, { targets }) => ({
    values: Object.fromEntries(targets.map(({ name }) => [name, values[name] ?? null])),
  }),
  draft,
  screen,
  download: downloads,
};
