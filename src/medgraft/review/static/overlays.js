// Dialogs and passing messages.

import { button, h, notice, show } from "./dom.js";

let fading;

export function toast(message, { error = false, action } = {}) {
  const box = document.getElementById("toast");
  box.className = error ? "error" : "";
  show(box, h("span", null, message), action, error && button("Dismiss", null, () => show(box)));
  clearTimeout(fading);
  if (!error) fading = setTimeout(() => show(box), 4000);
}

export const clearToast = () => show(document.getElementById("toast"));

/**
 * A modal form. `submit` gets its fields and the pressed button's value; what it throws is shown in the
 * form, and what it returns is shown there in place of closing.
 */
export function dialog({ title, content, action, submit, patience = "Working…" }) {
  const outcome = h("div.outcome", { role: "alert" });
  // The close event comes a frame later, and keys can be pressed before it.
  const close = () => (element.close(), element.remove());
  const leave = button(action ? "Cancel" : "Close", "Esc", close);
  const form = h(
    "form",
    { onsubmit, autocomplete: "off" },
    h("h1", null, title),
    content,
    outcome,
    h("footer", null, leave, action && h("button.button.primary", null, action)),
  );
  const element = h("dialog", { oncancel: close, onclose: close, "aria-label": title }, form);

  async function onsubmit(event) {
    event.preventDefault();
    if (form.ariaBusy === "true") return;
    form.ariaBusy = "true";
    const slow = setTimeout(() => show(outcome, notice("info", patience)), 1500);
    try {
      const result = await submit(Object.fromEntries(new FormData(form)), event.submitter?.value);
      if (!result) return close();
      show(outcome, result);
      leave.firstChild.textContent = "Close";
    } catch (error) {
      show(outcome, notice("bad", error.message));
    } finally {
      clearTimeout(slow);
      form.ariaBusy = "false";
    }
  }

  document.body.append(element);
  element.showModal();
  return { form, close };
}

export const field = (label, input, hint) =>
  h("label.field", null, h("b", null, label), input, hint && h("small", null, hint));

/** A file on offer in a dialog, whose `submit` gets `value`. */
export const offer = (value, title, description, command) =>
  h(
    "div.offer",
    null,
    h("div", null, h("b", null, title), h("p", null, description), command && h("code", null, command)),
    h("button.button", { value }, value),
  );

export function showKeys(groups) {
  const row = ({ keys, label, does }) =>
    h(
      "tr",
      null,
      h(
        "td",
        null,
        (label ?? keys).map((key) => h("kbd", null, key)),
      ),
      h("td", null, does),
    );
  const table = ([title, keys]) => h("section", null, h("h2", null, title), h("table", null, keys.map(row)));
  dialog({
    title: "Keyboard shortcuts",
    content: h("div.shortcuts", null, Object.entries(groups).map(table)),
  });
}
