// A drawing of the new concept among its neighbours. Each concept has one row, however many parents it has.

import { h, notice, number, show, svg } from "./dom.js";

const [INDENT, MARGIN, FIRST_LINE] = [18, 8, 14];
const NEW = Symbol("the request");

/** Nodes from the top down, each with the ids of those above it. */
function nodesOf(name, parents, children) {
  const nodes = new Map();
  const add = (id, name, kind, above) => {
    const node = nodes.get(id) ?? nodes.set(id, { id, name, kind, above: new Set() }).get(id);
    if (above) node.above.add(above);
    if (kind !== "ancestor") node.kind = kind;
    return id;
  };
  const [levels, kept] = parents.length > 1 ? [1, 2] : [4, 4];
  const upperFirst = parents.toSorted((a, b) => a.ancestors.length - b.ancestors.length);
  const elsewhere = new Set(
    [...children, ...parents, ...parents.flatMap(({ path }) => path)].map((each) => each.name),
  );
  for (const parent of upperFirst) {
    // The way down starts at the lowest concept that is drawn already, or else at the top.
    const start = Math.max(
      parent.path.findLastIndex(({ id }) => nodes.has(id)),
      0,
    );
    const [first, ...rest] = parent.path.slice(start);
    const skipped = rest.length - levels;
    let above = first && add(first.id, first.name, "ancestor");
    if (skipped > 1) above = add(`gap ${parent.id}`, `${skipped} more levels`, "gap", above);
    for (const step of skipped > 1 ? rest.slice(skipped) : rest)
      above = add(step.id, step.name, "ancestor", above);
    add(parent.id, parent.name, "parent", above);
    if (parent === upperFirst.at(-1)) {
      for (const { id } of parents) add(NEW, name, "new", id);
      for (const child of children) add(`moved ${child.id}`, child.name, "moved", NEW);
    }
    const siblings = parent.siblings.filter((each) => !elsewhere.has(each));
    const others = parent.children - parent.siblings.length + siblings.slice(kept).length;
    siblings
      .slice(0, kept)
      .forEach((each, place) => add(`beside ${place} ${parent.id}`, each, "sibling", parent.id));
    if (others > 0) add(`others ${parent.id}`, `and ${number(others)} more`, "gap", parent.id);
  }
  return [...nodes.values()];
}

/** A node stands right of every line that still has to pass its row, so no line crosses a name. */
function indent(nodes) {
  nodes.forEach((node, row) => {
    const later = nodes.slice(row);
    const passing = nodes.slice(0, row).filter(({ id }) => later.some(({ above }) => above.has(id)));
    node.lane = Math.max(-1, ...passing.map(({ lane }) => lane)) + 1;
  });
}

function lines(nodes) {
  const at = ({ lane, element }) => [MARGIN + lane * INDENT, element.offsetTop + FIRST_LINE];
  const byId = new Map(nodes.map((node) => [node.id, node]));
  const edge = (node, upper) => {
    const [[x, y], [toX, toY]] = [at(byId.get(upper)), at(node)];
    return svg("path", { class: node.kind, d: `M${x} ${y}V${toY - 7}q0 7 7 7H${toX}` });
  };
  const dot = (node) => {
    const [cx, cy] = at(node);
    return svg("circle", { class: node.kind, cx, cy, r: { new: 5.5, parent: 4.5, gap: 2 }[node.kind] ?? 3 });
  };
  const fresh = (node) => ["new", "moved"].includes(node.kind);
  const edges = nodes
    .toSorted((a, b) => fresh(a) - fresh(b))
    .map((node) => [...node.above].map((id) => edge(node, id)));
  return [edges, nodes.map(dot)];
}

export function drawHierarchy(container, name, parents, children) {
  if (!parents.length)
    return show(container, h("p.muted", null, "Tick a parent to see the request in its place."));
  const nodes = nodesOf(name, parents, children);
  indent(nodes);
  for (const node of nodes) {
    node.element = h(
      `li.${node.kind}`,
      null,
      h("span", null, node.name, node.kind === "moved" && h("em", null, " moves here")),
    );
    node.element.style.paddingLeft = `${MARGIN + node.lane * INDENT + 10}px`;
  }
  const canvas = svg("svg", { "aria-hidden": true });
  const tree = h(
    "div.tree",
    null,
    canvas,
    h(
      "ul",
      null,
      nodes.map(({ element }) => element),
    ),
  );
  const implied = parents.filter(({ id }) => parents.some(({ ancestors }) => ancestors.includes(id)));
  const hints = implied.map((each) =>
    notice("warn", h("b", null, each.name), " is above another ticked parent, so it adds nothing."),
  );
  show(container, hints, tree);
  const observer = new ResizeObserver(() =>
    tree.isConnected ? show(canvas, lines(nodes)) : observer.disconnect(),
  );
  observer.observe(tree);
  tree.querySelector("li.new").scrollIntoView({ block: "nearest" });
}
