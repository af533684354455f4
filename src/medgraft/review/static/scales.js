// How targets and their values are written.

const NAMES = {
  edss: "EDSS",
  visual: "Visual",
  brainstem: "Brainstem",
  pyramidal: "Pyramidal",
  cerebellar: "Cerebellar",
  sensory: "Sensory",
  bowel_bladder: "Bowel, bladder",
  cerebral: "Cerebral",
  ambulation: "Ambulation",
};
const WALKING = [
  "Unrestricted",
  "500 m or more unaided, but restricted",
  "300 to 500 m unaided",
  "200 to 300 m unaided",
  "100 to 200 m unaided",
  "Under 100 m unaided",
  "One aid, 50 m or more",
  "Two aids, 120 m or more",
  "One aid, under 50 m",
  "Two aids, 5 to 120 m",
  "Wheelchair, without help",
  "Wheelchair, with help",
  "Bed or chair, with use of the arms",
  "EDSS 8.5",
  "EDSS 9.0",
  "EDSS 9.5",
  "EDSS 10",
];

export const SUBSCORES = Object.keys(NAMES).slice(1);
export const nameOf = (target) => (Object.hasOwn(NAMES, target) ? NAMES[target] : target);
export const meaningOf = (target, value) => (target === "ambulation" ? WALKING[value] : undefined);

export function written(target, value) {
  if (value == null) return "–";
  return target === "edss" && typeof value === "number" && value < 10 ? value.toFixed(1) : String(value);
}

/** Turns keys into labels: "6", "6.5", "6,5", "65" and "10". For labels that are words, a digit counts places. */
export class Typist {
  #text = "";
  #at = 0;

  /** What `key` makes of the target's `value`; undefined if it makes no label. */
  label(key, { name, labels }, value) {
    if (typeof labels[0] !== "number") return labels[key - 1];
    const exact = (text) => labels.find((label) => label === Number(text));
    const find = (text) =>
      exact(text) ?? labels.find((label) => written(name, label).replace(".", "").startsWith(text));
    const recent = Date.now() - this.#at < 1200;
    const longer = this.#text + key;
    this.#at = Date.now();
    if (".,".includes(key)) {
      this.#text = `${parseInt(this.#text === "" || !recent ? (value ?? 0) : this.#text)}.`;
      return undefined;
    }
    // After a point, a digit is a fraction however long it takes to come.
    if (this.#text.endsWith(".")) return exact((this.#text = longer));
    return find((this.#text = recent && find(longer) !== undefined ? longer : key));
  }
}
