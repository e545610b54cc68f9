import { timeFormat } from "./times.js";

const whole = new Intl.NumberFormat(undefined, { maximumFractionDigits: 0 });

/** @type {(n: number) => string} */
export const number = (n) => whole.format(n);

/** @type {(n: number) => string} */
export const brief = (n) => n.toLocaleString(undefined, { notation: "compact", maximumSignificantDigits: 3 });

/** @type {(n: number, noun: string) => string} */
export const count = (n, noun) => `${number(n)} ${noun}${n === 1 ? "" : "s"}`;

/** @type {(n: number) => string} */
export const signed = (n) => `${n < 0 ? "−" : "+"}${number(Math.abs(n))}`;

/** @type {(part: number, all: number) => string} */
export const percent = (part, all) =>
  part > 0 && part < all / 100 ? "<1%" : `${all ? Math.round((100 * part) / all) : 0}%`;

/** @type {(amount: number) => string} */
export const dollars = (amount) =>
  amount > 0 && amount < 0.00005 ? "<$0.0001" : `$${amount.toFixed(amount > 0 && amount < 0.1 ? 4 : 2)}`;

/** Shows a time as the clock that it was written by. The gateway writes them in the agent's zone, whatever the browser's is. */
export const moment = timeFormat({ month: "short", day: "numeric", hour: "2-digit", minute: "2-digit" });

/** Words a length of time in the largest unit that divides it, to follow "every". @param {number} ms */
export function interval(ms) {
  const units = Object.entries({ day: 86_400_000, hour: 3_600_000, minute: 60_000 });
  const [unit, size] = units.find(([, size]) => ms % size === 0) ?? ["second", 1000];
  return ms === size ? unit : count(ms / size, unit);
}

/** @type {(date: string) => string} */
export const day = (date) =>
  new Date(`${date}T12:00`).toLocaleDateString(undefined, { month: "short", day: "numeric" });

/** @type {(text: string) => string} */
export const capital = (text) => (/^[a-z]+ /.test(text) ? text[0].toUpperCase() + text.slice(1) : text);

/** @type {<Item>(items: Item[], of: (item: Item) => number) => number} */
export const sum = (items, of) => items.reduce((total, item) => total + of(item), 0);
