// A chart of one target over a patient's notes.

import { h, heading, show, svg } from "./dom.js";
import { nameOf, written } from "./scales.js";

const [HEIGHT, TOP, BOTTOM, RIGHT] = [118, 16, 22, 30];
const DAY = 86_400_000;

/** A date that is only a year or a month stands in its middle. */
const timeOf = (date) => Date.parse(date + ({ 4: "-07-01", 7: "-15" }[date.length] ?? ""));

/** Where every note has a date, time runs along the chart; otherwise the order of the visits does. */
function pointsOf(item, target, value) {
  const dated = item.visits.every(({ date }) => date);
  const points = item.visits.map((visit, place) => ({
    ...visit,
    x: dated ? timeOf(visit.date) : (visit.visit ?? place + 1),
    when: dated ? visit.date : visit.visit ? `visit ${visit.visit}` : `note ${place + 1}`,
    value: visit.key === item.key ? value : visit.values[target.name],
    kind: visit.key === item.key ? "current" : visit.reviewed ? "reviewed" : "scored",
  }));
  const recalled =
    dated && target.name === "edss" ? item.visits.flatMap(({ past }) => past).filter(({ date }) => date) : [];
  const past = recalled.map(({ date, value }) => ({ x: timeOf(date), when: date, value, kind: "past" }));
  const known = ({ when, value }) =>
    points.some((each) => each.when.startsWith(when) && each.value === value);
  return { dated, points: [...past.filter((each) => !known(each)), ...points].sort((a, b) => a.x - b.x) };
}

function timeTicks(points, dated, x) {
  const [first, last] = [points[0].x, points.at(-1).x];
  let ticks = points.map((point) => [point.x, point.when]);
  if (dated && last - first > 730 * DAY) {
    const year = (time) => new Date(time).getUTCFullYear();
    ticks = Array.from({ length: year(last) - year(first) }, (_, n) => year(first) + n + 1).map((each) => [
      Date.UTC(each, 0),
      String(each),
    ]);
  }
  let taken = -Infinity;
  return ticks.filter(([at, text]) => x(at) - taken > 8 * text.length + 8 && (taken = x(at)));
}

function plot(width, points, dated, target, open) {
  const { name, labels } = target;
  const numeric = labels.every((label) => typeof label === "number");
  const level = (value) => (numeric ? value : labels.indexOf(value));
  const valued = points.filter(({ value }) => value != null);
  const left = Math.min(120, 14 + 7 * Math.max(...labels.map((label) => String(label).length)));
  // The scale starts at its lowest label, and ends a little above this patient's highest.
  const low = level(labels[0]);
  const high = Math.min(
    level(labels.at(-1)),
    Math.max(low + 3, ...valued.map(({ value }) => Math.floor(level(value)) + 1)),
  );
  const [first, last] = [points[0].x, points.at(-1).x];
  const x = (at) =>
    left + 30 + (last > first ? (at - first) / (last - first) : 0.5) * (width - left - 30 - RIGHT);
  const y = (value) => HEIGHT - BOTTOM - ((level(value) - low) / (high - low || 1)) * (HEIGHT - BOTTOM - TOP);
  const whole = labels.filter((label) => level(label) <= high && Number.isInteger(level(label)));
  const grid = whole.filter((_, place) => place % Math.ceil(whole.length / 5) === 0);
  const course = valued.filter(({ kind }) => kind !== "past");
  const dot = (point) =>
    svg(
      "g",
      { class: point.kind, onclick: () => point.key && open(point.key) },
      svg(
        "title",
        null,
        `${point.when}: ${written(name, point.value)}${point.kind === "past" ? ", as a later note recalls it" : ""}`,
      ),
      svg("circle", { cx: x(point.x), cy: y(point.value), r: point.kind === "current" ? 6 : 4.5 }),
      (valued.length < 14 || point.kind === "current") &&
        svg("text", { x: x(point.x), y: y(point.value) - 9 }, written(name, point.value)),
    );
  const blank = (point) =>
    svg(
      "g",
      { onclick: () => open(point.key) },
      svg("text", { x: x(point.x), y: HEIGHT - BOTTOM - 5 }, "no score"),
    );
  const here = points.find(({ kind }) => kind === "current");
  return svg(
    "svg",
    { width, height: HEIGHT, role: "img", "aria-label": `${nameOf(name)} over time` },
    grid.map((label) => [
      svg("line", { x1: left, x2: width, y1: y(label), y2: y(label) }),
      svg("text", { class: "level", x: left - 8, y: y(label) + 4 }, String(label).slice(0, 16)),
    ]),
    timeTicks(points, dated, x).map(([at, text]) => svg("text", { x: x(at), y: HEIGHT - 4 }, text)),
    svg("line", { class: "here", x1: x(here.x), x2: x(here.x), y1: TOP, y2: HEIGHT - BOTTOM }),
    svg("polyline", { points: course.map((point) => `${x(point.x)},${y(point.value)}`).join(" ") }),
    valued.map(dot),
    points.length < 9 && points.filter(({ value }) => value == null).map(blank),
  );
}

export function drawCourse(container, item, target, value, open) {
  const { dated, points } = pointsOf(item, target, value);
  const title = `${nameOf(target.name)} over time`;
  if (points.length < 2 || !target.labels.length) {
    return show(
      container,
      heading(
        title,
        h(
          "span.muted",
          null,
          item.patient_id ? "This is the patient's only note." : "The note has no patient id.",
        ),
      ),
    );
  }
  const kinds = {
    current: "this note",
    reviewed: "reviewed",
    scored: "not reviewed",
    past: "recalled in a note",
  };
  const legend = Object.entries(kinds).filter(([kind]) =>
    points.some((point) => point.kind === kind && point.value != null),
  );
  const canvas = h("div.plot");
  show(
    container,
    heading(
      title,
      h(
        "span.legend",
        null,
        legend.map(([kind, text]) => h(`span.${kind}`, null, text)),
      ),
    ),
    canvas,
  );
  const observer = new ResizeObserver(() =>
    canvas.isConnected
      ? show(canvas, plot(canvas.clientWidth, points, dated, target, open))
      : observer.disconnect(),
  );
  observer.observe(canvas);
}
