/** @import { Question } from "../chat-types.js" */
import { call, coalesce, post } from "./api.js";
import { button, h, notice, place, reason, withCode } from "./dom.js";
import { subscribe } from "./stream.js";

/** Tells of each change to {@link openQuestions}, with a "change" event. */
export const questions = new EventTarget();

/** @type {Question[]} */
export const openQuestions = [];

const load = coalesce(async () => {
  const latest = await call("questions").catch(() => openQuestions); // The shell reports a gateway that is away.
  openQuestions.splice(0, Infinity, ...latest);
  questions.dispatchEvent(new Event("change"));
  drawQuestionBar();
});
subscribe("changed", load);

/** Shows a request, so that what the model wrote stays behind its margin. @param {string} shown */
export function requestText(shown) {
  const lines = shown.trimEnd().split("\n");
  return h("pre", "request", ...lines.map((line) => h("span", "", line)));
}

/** Shows a request for approval with its choices. @param {Question} question */
export function approval({ id, shown, asker, choices }) {
  const problem = h("div", "problem");
  /** A second click would land on the next question, which may take this one's place. @type {(answer: number) => (event: MouseEvent) => unknown} */
  const give = (answer) => async (event) => {
    if (event.detail > 1) return;
    actions.disabled = true;
    try {
      await post("approval", { id, answer });
    } catch (error) {
      problem.replaceChildren(notice(reason(error), "bad"));
      actions.disabled = false;
    }
    await load();
  };
  const actions = h("fieldset", "actions", ...choices.map(({ label, answer }) => button(label, give(answer))));
  const title = h("h3", "", ...withCode(`${asker} needs your approval`));
  const properties = { className: "approval", role: "alert", "data-question": id };
  return h("div", properties, title, requestText(shown), problem, actions);
}

/** Stands above every view, with the open questions that no conversation on the screen shows. */
export const questionBar = h("div", { className: "notices questions", ariaLive: "polite" });

export function drawQuestionBar() {
  /** @type {(parent: ParentNode | null, id: string) => Element | null | undefined} */
  const cardIn = (parent, id) => parent?.querySelector(`[data-question="${id}"]`);
  const unseen = openQuestions.filter(({ id }) => !cardIn(document.querySelector("main"), id)?.checkVisibility());
  place(
    questionBar,
    unseen.map((question) => cardIn(questionBar, question.id) ?? approval(question)),
  );
}
