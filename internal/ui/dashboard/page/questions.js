/** @import { Question } from "../chat-types.js" */
import { call, post } from "./api.js";
import { badge, button, fill, h, notice, reason, withCode } from "./dom.js";

const POLL_MS = 1000;

/** Shows a request for approval with its choices, and then its outcome. @param {Question} question */
export function approval({ id, shown, asker, choices }) {
  const lines = shown.trimEnd().split("\n");
  const text = h(
    "pre",
    "",
    lines.map((line) => h("span", "", line)),
  );
  const element = h("div", { className: "approval", role: "alert", "data-question": id });
  /** Folds the question away. @param {HTMLElement} outcome */
  const settle = (outcome) => {
    element.classList.add("settled");
    fill(element, h("details", "", h("summary", "muted", "Approval ", outcome), text));
  };
  /** @param {Question["choices"][number]} choice */
  const give = ({ answer, label }) => {
    settle(answer ? badge(`given: ${label.toLowerCase()}`, "good") : badge("denied", "bad"));
    post("approval", { id, answer }).catch((error) => {
      settle(badge("not answered"));
      element.append(notice(reason(error), "bad"));
    });
  };
  const actions = h("div", "actions", ...choices.map((choice) => button(choice.label, () => give(choice))));
  fill(element, h("h3", "", ...withCode(`${asker} needs your approval`)), text, actions);
  return { element, close: () => actions.parentNode && settle(badge("no longer open")) };
}

/** Shows, above every view, the open questions that no turn on the screen shows. It looks for them while it is on the page. */
export function questionBar() {
  const bar = h("div", { className: "notices questions", ariaLive: "polite" });
  /** @type {Map<string, HTMLElement>} */
  const cards = new Map();

  async function refresh() {
    const open = await call("questions").catch(() => undefined); // the views report a gateway that is away
    if (!open) return;
    const wanted = open.filter(({ id }) => !document.querySelector(`main [data-question="${id}"]`));
    for (const [id, card] of cards) {
      if (wanted.some((question) => question.id === id)) continue;
      card.remove();
      cards.delete(id);
    }
    for (const question of wanted.filter(({ id }) => !cards.has(id))) {
      cards.set(question.id, bar.appendChild(approval(question).element));
    }
  }

  const timer = setInterval(() => (bar.isConnected ? document.hidden || refresh() : clearInterval(timer)), POLL_MS);
  refresh();
  return bar;
}
