// Building elements. Strings only ever become text nodes, so markup in a name or a note stays text.

function fill(element, properties, children) {
  for (const [name, value] of Object.entries(properties ?? {})) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name.startsWith("aria-")) element.setAttribute(name, value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  return show(element, children);
}

/** Replace an element's children. Null, false and "" are left out, and lists are flattened. */
export function show(element, ...children) {
  const fragment = document.createDocumentFragment();
  for (const child of children.flat(Infinity)) if (child || child === 0) fragment.append(child);
  element.replaceChildren(fragment);
  return element;
}

/** `h("p.muted", { title }, "text")` */
export function h(selector, properties, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = fill(document.createElement(tag), properties, children);
  element.classList.add(...classes.filter(Boolean));
  return element;
}

export const svg = (tag, properties, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), properties, children);

export const button = (label, key, onclick, kind = "") =>
  h(
    `button.button.${kind}`,
    { type: "button", onclick },
    label,
    key && h("kbd", { "aria-hidden": true }, key),
  );

export const chip = (text, kind = "") => h(`span.chip.${kind}`, null, text);
export const notice = (kind, ...children) => h(`p.notice.${kind}`, null, children);
export const heading = (text, ...extras) => h("div.heading", null, h("h2", null, text), extras);

export function meter(share) {
  const bar = h("i");
  bar.style.width = `${100 * share}%`;
  return h("span.meter", null, bar);
}

export const number = (value) => value.toLocaleString("en");
export const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** Never 0% or 100%, which no model can promise. */
export const chance = (share) =>
  share < 0.005 ? "<1%" : share > 0.995 ? ">99%" : `${Math.round(100 * share)}%`;

export function debounce(action, milliseconds) {
  let timer;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(action, milliseconds);
  };
}
