// The month against the budget, and what folds and renewals saved.

/** @import { Forecast, Limit, Saving, Spending } from "../types.js" */
import { badge, card, h, withCode } from "./dom.js";
import { brief, capital, count, day, dollars } from "./format.js";
import { line } from "./panel.js";

/** @type {(forecast: Forecast) => string} */
export const pace = ({ daily, days }) =>
  `${dollars(daily)} a day, as ${days === 1 ? "yesterday" : `in the last ${days} days`}`;

/** @param {Limit[]} limits */
export function budgetCard(limits) {
  const hint = "No monthly limit is set. `chela config set budget.monthly 50` sets one of $50.";
  const hasMonthly = limits.some(({ period }) => period === "month");
  return card("Budget", false, h("ul", "rows", limits.map(limit)), !hasMonthly && h("p", "muted", ...withCode(hint)));
}

/** @param {Limit} each */
function limit({ text, amount, lifted = 0, spent, forecast }) {
  const [standing, remedy] = text.split(/; (.*)/);
  const ceiling = amount + lifted;
  const [state, tone] = spent >= ceiling ? ["reached", "bad"] : forecast?.reaches ? ["will run out", "warn"] : [];
  const bars = [forecast?.total ?? 0, spent].map((dollars, i) => {
    const bar = h("i", i ? "" : "forecast");
    bar.style.width = `${dollars >= ceiling ? 100 : (100 * dollars) / ceiling}%`;
    return bar;
  });
  const outlook =
    forecast &&
    (forecast.reaches
      ? `At ${pace(forecast)}, it runs out on ${day(forecast.reaches)}.`
      : !state && `At ${pace(forecast)}, the month comes to about ${dollars(forecast.total)}.`);
  const row = line(standing, state && badge(state, tone), remedy && capital(remedy), outlook);
  return h("li", "", row, h("div", `meter ${tone ?? "good"}`, bars));
}

const METHOD = [
  "Both are estimates for the conversations that are still kept, at today’s prices, less what the work itself cost.",
  "Folding: each later request was shorter by the folded turns, less their summary. Those tokens are priced as the request " +
    "was billed, cached or not. They stop counting when the window would have been full, and so compacted anyway.",
  "Renewals: where you came back after the cache would have lapsed, the tokens that were read would have been written. " +
    "This assumes that no other conversation would have kept them warm.",
];

/** @param {Spending["savings"]} savings */
export function savingsCard({ folds, renewals }) {
  const rows = [
    saving("Folding", folds, "shorter request", "Nothing was folded."),
    saving("Cache renewals", renewals, "warm return", "No cache was renewed."),
  ];
  const method = h("details", "", h("summary", "", "How this is worked out"), h("div", "opened", paragraphs(METHOD)));
  return card("Saved in 30 days", false, h("ul", "rows", rows), method);
}

/** @param {string[]} texts */
const paragraphs = (texts) => texts.map((text) => h("p", "muted", text));

/** @param {string} name @param {Saving} each @param {string} benefit @param {string} none */
function saving(name, { calls, spent, helped, avoided, unpriced }, benefit, none) {
  if (!calls && !helped) return h("li", "", line(name, false, none));
  const unit = unpriced ? "tokens" : "dollars";
  const amount = (/** @type {number} */ n) => (unpriced ? `${brief(Math.round(n))} full-price tokens` : dollars(n));
  const net = avoided[unit] - spent[unit];
  const result = net < 0 ? badge(`${amount(-net)} lost so far`, "warn") : badge(`about ${amount(net)}`, "good");
  const sums = `${count(helped, benefit)} avoided ${amount(avoided[unit])}; ${count(calls, "call")} cost ${amount(spent[unit])}.`;
  return h("li", "", line(name, result, sums));
}
