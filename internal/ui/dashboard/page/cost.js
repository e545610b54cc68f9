/** @import { Day, Spending, Tally, Turn, Usage, View } from "../types.js" */
import { addressOf } from "./address.js";
import { call } from "./api.js";
import { budgetCard, pace, savingsCard } from "./budget.js";
import { badge, card, diff, empty, fill, h, rove, stat } from "./dom.js";
import { brief, capital, count, day, dollars, moment, number, percent, sum } from "./format.js";
import { panel, showEach, title } from "./panel.js";

/** @typedef {{label: string, note: string, values: Record<string, number>, flagged?: boolean}} Column */

/** @typedef {Turn & {place: string}} NamedTurn a turn, with the name of its conversation or job */

/** Fewer do not reach the chart's right edge. */
const FILLING_COLUMNS = 12;

/** @param {string} agent @returns {View} */
export function costView(agent) {
  const [about, body] = [h("span"), h("div")];
  return panel({
    header: [title("Cost", about)],
    content: [body],
    everyMs: 60_000,
    load: () => call("cost", { agent }),
    draw(spending) {
      fill(about, `By the provider’s own counts. Days and times are in ${spending.zone}.`);
      showEach(body, [spending], () => h("div", "stack", ...sections(spending)));
    },
  });
}

/** @type {(usage: Usage) => number} */
const inputOf = (usage) => usage.input + usage.cacheRead + usage.cacheWrite;

/** @type {(usage: Usage) => Record<string, number>} */
const kindsOf = (usage) => ({ cached: usage.cacheRead, written: usage.cacheWrite, fresh: usage.input });

/** @param {Tally[]} tallies */
function price(tallies) {
  const [calls, unpriced] = [sum(tallies, (t) => t.calls), sum(tallies, (t) => t.unpriced)];
  if (calls && unpriced === calls) return "No price";
  return dollars(sum(tallies, (t) => t.cost)) + (unpriced ? " or more" : "");
}

/** @param {Spending} spending */
function sections(spending) {
  const { days, names, limits, savings } = spending;
  const turns = spending.turns.map((turn) => ({ ...turn, place: names[turn.key] }));
  if (!days.flatMap(talliesOf).some((t) => t.calls) && !spending.month.calls) {
    const chat = h("a", { className: "button primary", href: addressOf(["chat"]) }, "Start a chat");
    const advice = "Each call to a model appears here, with what the cache saved and why it missed.";
    return [h("div", "card", empty("Nothing spent yet", advice, chat)), budgetCard(limits)];
  }
  const missed = turns.filter((turn) => turn.misses.length).reverse();
  return [
    h("div", "stats six", figures(spending)),
    h("div", "pair", budgetCard(limits), savingsCard(savings)),
    h(
      "div",
      "pair",
      chart("Input by day", days.map(dayColumn)),
      turns.length > 0 && chart("Input by turn", turns.map(turnColumn)),
    ),
    card(
      "Cache misses",
      h("span", "muted", `${number(missed.length)} in the last ${count(turns.length, "turn")}`),
      missed.length
        ? h("ul", "rows", ...missed.map(miss))
        : empty("No misses", "Each of these turns extended the one before."),
    ),
  ];
}

/** @type {(day: Day) => Tally[]} */
const talliesOf = ({ turns, heartbeats, renewals }) => [turns, heartbeats, renewals];

/** @param {Tally[]} tallies */
function callsOf(tallies) {
  const calls = sum(tallies, (t) => t.calls);
  return count(calls, "call");
}

/** @param {Spending} spending */
function figures({ days, month, forecast }) {
  const all = days.flatMap(talliesOf);
  const [today, beats] = [all.slice(-3), days.map((each) => each.heartbeats)];
  const [input, cached] = [sum(all, (t) => inputOf(t.usage)), sum(all, (t) => t.usage.cacheRead)];
  const whyNone = month.calls && !month.cost ? "The model has no price, or is free" : "It needs a whole day of use";
  return [
    stat("Today", price(today), callsOf(today)),
    stat("This month", price([month]), callsOf([month])),
    forecast
      ? stat(
          "Forecast for the month",
          dollars(forecast.total) + (month.unpriced ? " or more" : ""),
          `at ${pace(forecast)}`,
        )
      : stat("Forecast for the month", "None yet", whyNone),
    stat("30 days", price(all), `${brief(input)} tokens in, ${brief(sum(all, (t) => t.usage.output))} out`),
    stat("Read from the cache", percent(cached, input), "of all input in 30 days"),
    stat("Heartbeats", price(beats), `${callsOf(beats)} in 30 days`),
  ];
}

/** @param {Day} each @returns {Column} */
const dayColumn = ({ date, turns, heartbeats, renewals }) => ({
  label: day(date),
  note: price([turns, heartbeats, renewals]),
  values: { ...kindsOf(turns.usage), heartbeats: inputOf(heartbeats.usage), renewals: inputOf(renewals.usage) },
});

/** @param {NamedTurn} turn @returns {Column} */
const turnColumn = (turn) => ({
  label: moment(turn.at),
  note: [turn.cost === undefined ? turn.model : dollars(turn.cost), turn.place, ...turn.misses].join(" · "),
  values: kindsOf(turn.usage),
  flagged: turn.misses.length > 0,
});

/** Returns the least round number that is not below n. @param {number} n */
function ceiling(n) {
  const power = 10 ** Math.floor(Math.log10(Math.max(n, 10)));
  return power * ([1, 1.2, 1.6, 2, 3, 4, 6, 8].find((step) => step * power >= n) ?? 10);
}

/** Stacks each column's values. The legend has the figures of the one pointed at. @param {string} name @param {Column[]} columns */
function chart(name, columns) {
  const top = ceiling(Math.max(...columns.map((column) => sum(Object.values(column.values), (n) => n))));
  const [caption, legend] = [h("span", "muted"), h("div", "legend")];
  const bars = columns.map(({ label, note, values, flagged }) => {
    const pieces = Object.entries(values).map(([kind, tokens]) => {
      const piece = h("i", kind);
      piece.style.height = `${(100 * tokens) / top}%`;
      return piece;
    });
    const figures = Object.entries(values).map(([kind, tokens]) => `${number(tokens)} ${kind}`);
    const bar = h(
      "button",
      { className: flagged ? "flagged" : "", ariaLabel: [label, note, ...figures].join(", ") },
      ...pieces,
    );
    bar.onpointerenter = bar.onfocus = () => point(bars.indexOf(bar));
    return bar;
  });
  /** @param {number} at */
  function point(at) {
    const { label, note, values } = columns[at];
    for (const [i, bar] of bars.entries()) bar.classList.toggle("pointed", i === at);
    fill(caption, `${label} · ${note}`);
    fill(
      legend,
      ...Object.entries(values).map(([kind, tokens]) => h("span", kind, `${kind} `, h("b", "", number(tokens)))),
      columns.some((column) => column.flagged) && h("span", "bad", "miss"),
    );
  }
  const plot = h("div", { className: "plot", role: "toolbar", ariaLabel: name }, ...bars);
  rove(plot, bars, bars.length - 1);
  point(bars.length - 1);
  const scale = h("div", "scale", ...[top, top / 2, 0].map((n) => h("span", "", brief(n))));
  const ends = columns.length < FILLING_COLUMNS ? [columns[0]] : [columns[0], columns[columns.length - 1]];
  const span = h("div", "span", ...ends.map(({ label }) => h("span", "", label)));
  return card(name, caption, h("div", "chart", scale, plot, span), legend);
}

/** @param {NamedTurn} turn @param {number} index */
function miss(turn, index) {
  const paid = turn.usage.cacheWrite + turn.usage.input;
  const cause = h(
    "span",
    "",
    capital(turn.misses.join("; ")),
    turn.diff && badge("diff"),
    h("small", "", `${moment(turn.at)} · ${turn.place}`),
  );
  const line = [cause, h("span", "muted", `${number(paid)} uncached`)];
  if (!turn.diff) return h("li", "miss", h("div", "line", ...line));
  return h("li", "miss", h("details", { open: index < 3 }, h("summary", "line", ...line), diff(turn.diff)));
}
