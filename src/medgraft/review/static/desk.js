// One kind of review: its queue, the item on show, and saving and undoing decisions.

import { button, chip, h, notice, show } from "./dom.js";
import { clearToast, toast } from "./overlays.js";
import { Queue } from "./queue.js";
import { Refusal, ask } from "./server.js";

export class Desk {
  key = null;
  screen = null;
  /** Edits that are not confirmed yet, which wait while another item is looked at. */
  #drafts = new Map();
  #undoable = [];
  #saving = false;
  #latest = 0;

  constructor(name, view, about, onchange) {
    Object.assign(this, { name, view, about, onchange, progress: about.progress });
    this.queue = new Queue(this);
    this.pane = h(`main.pane.${name}`);
    this.element = h("div.desk", null, this.queue.element, this.pane);
  }

  get canUndo() {
    return this.#undoable.length > 0;
  }

  setProgress(progress) {
    this.progress = progress;
    this.onchange();
  }

  async filter(key) {
    if (await this.queue.reload()) await this.open(key ?? this.queue.rows[0]?.key);
  }

  async step(by) {
    const key = await this.queue.beside(this.key, by);
    if (key) await this.open(key);
  }

  async open(key, alert) {
    const turn = ++this.#latest;
    // Until the item is on show, no key can decide it.
    Object.assign(this, { key, screen: null });
    this.queue.select(key);
    this.pane.ariaBusy = "true";
    const item = key && (await ask(`review/${this.name}/items/${key}`));
    if (turn !== this.#latest) return;
    this.item = item;
    if (item) {
      this.progress = item.progress;
      if (this.#drafts.get(key)?.version !== item.version) {
        this.#drafts.set(key, { version: item.version, draft: this.view.draft(item, this.about) });
      }
      this.queue.update({ ...this.queue.rows.find((row) => row.key === key), key, decision: item.decision });
      this.screen = this.view.screen(this, item, this.#drafts.get(key).draft);
      show(
        this.pane,
        alert && h("div", { role: "alert" }, notice("bad", alert)),
        this.screen.element,
        this.#actions(),
      );
      this.screen.shown?.();
    } else show(this.pane, this.#nothing());
    this.pane.ariaBusy = "false";
    this.onchange();
  }

  #actions() {
    const { decision } = this.item;
    const state = decision && [
      chip(this.view.statuses[decision.status], decision.status),
      button("Reopen", null, () => this.decide(this.item, null), "quiet"),
    ];
    const skip = button("Skip", "J", () => this.step(1), "quiet");
    return h("footer.actions", null, this.screen.actions, h("span.spacer"), state, skip);
  }

  #nothing() {
    const { all, open } = this.progress;
    const [title, text, action] = !all && this.view.add
      ? [
          "No requests yet",
          "Type one to see where it would go.",
          button("New request", "N", () => this.view.add(this), "primary"),
        ]
      : all && !open && this.queue.filters.status.value === "open"
        ? [
            "All reviewed",
            "Every decision is saved.",
            button("Download", "D", () => this.view.download(this), "primary"),
          ]
        : ["Nothing here", `No ${this.view.noun} that is left fits these filters.`];
    return h("div.nothing", null, h("h1", null, title), h("p", null, text), action);
  }

  /** Save a choice for an item and move on. Null opens it again. */
  async decide(item, choice) {
    // A dialog can outlast the screen that opened it.
    if (item.key !== this.item?.key)
      throw new Refusal("Another item has come on show, so that was not saved.");
    if (!this.screen) return;
    const { key, version, decision } = item;
    const saved = await this.#save(key, version, choice);
    if (!saved) return;
    this.#undoable.push({
      key,
      version: saved.version,
      choice: decision && this.view.choice(decision, this.about),
    });
    const status = choice ? this.view.statuses[saved.row.decision.status] : "Reopened";
    toast(`${status}: ${saved.row.title}`, { action: button("Undo", "U", () => this.undo()) });
    if (this.key !== key) return;
    const turn = this.#latest;
    const next = choice && (await this.queue.following(key));
    if (turn !== this.#latest) return;
    await this.open(next ?? (choice && this.queue.filters.status.value === "open" ? null : key));
  }

  async undo() {
    const last = this.#undoable.at(-1);
    if (!last || this.#saving) return;
    this.#undoable.pop();
    const saved = await this.#save(last.key, last.version, last.choice).catch((error) => {
      if (!error.status) this.#undoable.push(last); // the server was not reached, so it can be tried again
      throw error;
    });
    if (!saved) return this.onchange();
    // The item's earlier steps can be undone too, now from this version.
    const before = this.#undoable.findLast(({ key }) => key === last.key);
    if (before?.version === last.version - 1) before.version = saved.version;
    toast(`Undone: ${saved.row.title}`);
    await this.open(last.key);
  }

  async #save(key, version, choice) {
    if (this.#saving) return null;
    const screen = this.screen;
    this.#saving = true;
    this.screen = null;
    try {
      const saved = await ask(`review/${this.name}/items/${key}`, { version, choice }, "PUT");
      this.queue.update(saved.row);
      this.setProgress(saved.progress);
      return saved;
    } catch (error) {
      if (error.status !== 409) {
        if (this.key === this.item?.key) this.screen ??= screen;
        throw error;
      }
      clearToast();
      await this.open(key, `${error.message} You now see that tab's decision; decide again to replace it.`);
      return null;
    } finally {
      this.#saving = false;
    }
  }
}
