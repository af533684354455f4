// The list at the left: filters, and rows that load as it is scrolled.

import { button, count, debounce, h, number, show } from "./dom.js";
import { ask } from "./server.js";

export class Queue {
  rows = [];
  matching = 0;
  #elements = new Map();
  #latest = 0;
  #loading = null;
  #complete = true;

  constructor(desk) {
    const { view, about } = desk;
    this.desk = desk;
    const select = (label, options) =>
      h(
        "select",
        { "aria-label": label, onchange: (event) => (event.target.blur(), desk.filter()) },
        Object.entries(options).map(([value, text]) => h("option", { value }, text)),
      );
    const tags = Object.entries(view.tags).filter(([tag]) => about.tags[tag] || tag === "typed");
    this.filters = {
      search: h("input", {
        type: "search",
        maxlength: 500,
        placeholder: view.searchHint,
        "aria-label": "Search the queue",
        oninput: debounce(() => desk.filter(), 250),
        onkeydown: (event) => ["Enter", "Escape"].includes(event.key) && event.target.blur(),
      }),
      status: select("Status", { open: "To review", done: "Reviewed", ...view.statuses, all: "All" }),
      tag: select("Kind", { "": "Any kind", ...Object.fromEntries(tags) }),
      order: select("Order", view.orders),
    };
    const { search, status, tag, order } = this.filters;
    this.count = h("span.count");
    this.list = h("ol.rows", { onscroll: () => this.#nearEnd() && this.more() });
    const filters = h("div.filters", null, search, status, tag, h("div.order", null, this.count, order));
    const add =
      view.add &&
      h(
        "footer",
        null,
        button("New request", "N", () => view.add(desk)),
      );
    this.element = h("aside.queue", null, filters, this.list, add);
  }

  #nearEnd() {
    return this.list.scrollHeight - this.list.scrollTop - this.list.clientHeight < 600;
  }

  /** A row stays in the list once it is decided, but no longer counts. */
  #passes({ decision }) {
    const wanted = this.filters.status.value;
    return wanted === "all" || (wanted === "done" ? !!decision : wanted === (decision?.status ?? "open"));
  }

  /** The rows after the one numbered `after`; 0 starts anew. Null if the filters changed meanwhile. */
  async #fetch(after) {
    const values = Object.entries(this.filters).map(([name, input]) => [name, input.value]);
    const query = new URLSearchParams([...values, ["after", after]]);
    const turn = after ? this.#latest : ++this.#latest;
    // Until the new list is here, there is nothing to add to.
    if (!after) this.#complete = true;
    const page = await ask(`review/${this.desk.name}/items?${query}`);
    if (turn !== this.#latest) return null;
    this.matching = page.matching + (after && this.rows.filter((row) => this.#passes(row)).length);
    this.#complete = page.rows.length === page.matching;
    this.desk.setProgress(page.progress);
    return page.rows;
  }

  /** False if the filters changed again meanwhile. */
  async reload() {
    const rows = await this.#fetch(0);
    if (!rows) return false;
    this.rows = [];
    this.#elements.clear();
    show(this.list).scrollTop = 0;
    this.#append(rows);
    return true;
  }

  more() {
    if (this.#complete) return null;
    return (this.#loading ??= this.#fetch(this.rows.at(-1).number)
      .then((rows) => this.#append(rows ?? []))
      .finally(() => (this.#loading = null)));
  }

  #append(rows) {
    for (const row of rows.filter(({ key }) => !this.#elements.has(key))) {
      const element = h("li", { onclick: () => this.desk.open(row.key) });
      this.rows.push(row);
      this.#elements.set(row.key, element);
      this.list.append(this.#paint(element, row));
    }
    this.#tally();
  }

  #paint(element, row) {
    const { line, figure } = this.desk.view.row(row, this.desk.about);
    const status = row.decision?.status ?? "open";
    element.dataset.status = status;
    return show(
      element,
      h("span.dot", { title: this.desk.view.statuses[status] }),
      h("span.text", null, h("span.title", null, row.title || "(no name)"), h("span.line", null, line)),
      h("span.figure", null, figure),
    );
  }

  #tally() {
    const waiting = this.filters.status.value === "open";
    this.count.textContent = waiting
      ? `${number(this.matching)} left`
      : count(this.matching, this.desk.view.noun);
  }

  update(row) {
    const place = this.rows.findIndex(({ key }) => key === row.key);
    if (place < 0) return;
    this.matching += this.#passes(row) - this.#passes(this.rows[place]);
    this.rows[place] = row;
    this.#paint(this.#elements.get(row.key), row);
    this.#tally();
  }

  select(key) {
    this.list.querySelector("[aria-current]")?.removeAttribute("aria-current");
    this.#elements.get(key)?.setAttribute("aria-current", "true");
    this.#elements.get(key)?.scrollIntoView({ block: "nearest" });
  }

  /** The key `step` rows on from this one. */
  async beside(key, step) {
    const place = this.rows.findIndex((row) => row.key === key) + step;
    if (place >= this.rows.length) await this.more();
    return this.rows[place]?.key;
  }

  /** What to review after this one: the next row that still waits, or else one that was skipped. */
  async following(key) {
    const waits = (row) => row.key !== key && this.#passes(row);
    const later = () => this.rows.slice(this.rows.findIndex((row) => row.key === key) + 1).find(waits);
    if (!later()) await this.more();
    return (later() ?? this.rows.find((row) => waits(row) && !row.decision))?.key;
  }
}
