// The frame of the page: tabs, the progress count and the keyboard.

import concepts from "./concepts.js";
import deid from "./deid.js";
import { Desk } from "./desk.js";
import { button, h, meter, number, show } from "./dom.js";
import notes from "./notes.js";
import { clearToast, showKeys, toast } from "./overlays.js";
import { Refusal, ask } from "./server.js";

const views = { concepts, notes, deid };
const desks = new Map();
const part = (id) => document.getElementById(id);
let desk;

const everywhere = () => [
  { keys: ["J"], does: "Next in the queue", run: () => desk.step(1), repeats: true },
  { keys: ["K"], does: "Previous", run: () => desk.step(-1), repeats: true },
  { keys: ["U"], does: "Undo the last decision", run: () => desk.undo() },
  { keys: ["/"], does: "Search the queue", run: () => desk.queue.filters.search.select() },
  ...(desk.view.add ? [{ keys: ["N"], does: "Type a new request", run: () => desk.view.add(desk) }] : []),
  { keys: ["D"], does: "Download", run: () => desk.view.download(desk) },
  { keys: ["?"], does: "Show these keys", run: help },
];

function help() {
  showKeys({ ...(desk.screen && { [desk.view.title]: desk.screen.keys }), Queue: everywhere() });
}

function onkeydown(event) {
  const { target } = event;
  const typing = document.querySelector("dialog[open]") || target.closest("input, textarea, select");
  const pressing = event.key === "Enter" && target.closest("button");
  if (!desk || typing || pressing || event.altKey) return;
  const combined = event.ctrlKey || event.metaKey;
  const key = combined ? { z: "u" }[event.key] : event.key.toLowerCase();
  const shortcut = [...(desk.screen?.keys ?? []), ...everywhere()].find(({ keys }) =>
    keys.some((each) => each.toLowerCase() === key),
  );
  if (!shortcut) return;
  event.preventDefault();
  // A key that is held down must not decide item after item.
  if (!event.repeat || shortcut.repeats) shortcut.run(event.key);
}

function paintFrame() {
  if (!desk) return;
  const tab = (each) =>
    h(
      "button.tab",
      { "aria-current": each === desk, onclick: () => enter(each) },
      each.view.title,
      h("span", { title: "Left to review" }, number(each.progress.open)),
    );
  const { all, open } = desk.progress;
  const undo = button("Undo", "U", () => desk.undo());
  undo.disabled = !desk.canUndo;
  show(part("tabs"), [...desks.values()].map(tab));
  show(
    part("tools"),
    h(
      "span.progress",
      null,
      `${number(all - open)} of ${number(all)} reviewed`,
      meter(all && 1 - open / all),
    ),
    undo,
    button("Download", "D", () => desk.view.download(desk)),
    button("Keys", "?", help),
  );
  history.replaceState(null, "", `#${desk.name}${desk.key ? `/${desk.key}` : ""}`);
}

async function enter(chosen, key) {
  desk = chosen;
  document.title = `${desk.view.title} · medgraft review`;
  clearToast();
  show(part("desk"), desk.element);
  paintFrame();
  if (desk.key) await desk.open(desk.key);
  else
    await desk
      .filter(key)
      .catch((error) => (error.status === 404 ? desk.open(desk.queue.rows[0]?.key) : Promise.reject(error)));
}

function welcome() {
  const commands = [
    "medgraft review --model MODEL --requests placed.xlsx",
    "medgraft review --notes notes.csv --scores scores.jsonl",
    "medgraft review --notes notes.csv --deidentified clean.csv --spans spans.jsonl",
  ];
  const text = "The API is running. To review results, start the server with them:";
  return h(
    "div.nothing",
    null,
    h("h1", null, "Nothing to review"),
    h("p", null, text),
    h("pre", null, commands.join("\n")),
  );
}

addEventListener("unhandledrejection", (event) => {
  if (event.reason instanceof Refusal) event.preventDefault();
  toast(event.reason.message, { error: true });
});
addEventListener("keydown", onkeydown);
// A click leaves no focus on a button, so Enter still confirms and selected text stays selected.
addEventListener("mousedown", (event) => {
  if (!event.target.closest("button") || event.target.closest("dialog")) return;
  event.preventDefault();
  document.activeElement.blur();
});

async function start() {
  const [name, key] = location.hash.slice(1).split("/");
  for (const [flow, about] of Object.entries((await ask("review")).flows)) {
    desks.set(flow, new Desk(flow, views[flow], about, paintFrame));
  }
  if (desks.size)
    await enter(desks.get(name) ?? [...desks.values()][0], /^[\w-]+$/.test(key ?? "") ? key : null);
  else show(part("desk"), welcome());
}

start();
