/** @import { Entry, Frame, TurnEvents } from "../chat-types.js" */
import { badge, fill, h, notice } from "./dom.js";
import { moment } from "./format.js";
import { markdown } from "./markdown.js";
import { approval } from "./questions.js";

/** @type {(text: string) => HTMLElement} */
export const bubble = (text) => h("div", "message user", text);

/** @param {string} name @param {string} input */
function toolCall(name, input) {
  const summary = h("summary", "", h("b", "", name), h("span", "", input.slice(0, 200)));
  return h("details", "tool open-call", summary, h("pre", "", input));
}

/** Gives a tool's result to the first call among nodes that lacks one: results come in the order of their calls. @param {HTMLElement[]} nodes @param {Entry} result */
export function answerCall(nodes, result) {
  const call = nodes.find((node) => node.classList.contains("open-call"));
  call?.classList.remove("open-call");
  call?.append(h("pre", "result", result.text));
  if (result.failed) call?.firstElementChild?.append(badge("failed", "bad"));
  return Boolean(call);
}

/** @param {Entry[]} entries */
export function stored(entries) {
  const nodes = [];
  /** @type {HTMLElement[]} */
  let calls = [];
  for (const entry of entries) {
    if (entry.role === "tool") {
      // At the edge of a page, the call is on another.
      if (!answerCall(calls, entry)) nodes.push(toolCall("result", entry.text));
      continue;
    }
    calls = (entry.calls ?? []).map((call) => toolCall(call.name, call.arguments));
    if (entry.tag) nodes.push(toolCall(entry.tag, entry.text));
    else if (entry.role === "user") nodes.push(h("time", "", moment(entry.at)), bubble(entry.text));
    else if (entry.text) nodes.push(h("div", "message", markdown(entry.text)));
    else if (!calls.length) nodes.push(h("p", "muted", "The assistant stayed silent."));
    nodes.push(...calls);
  }
  return nodes;
}

/** Shows a turn as it happens. @param {HTMLElement} into @param {Set<string>} warned what need not be said again @param {(text: string) => Node[]} render */
export function liveTurn(into, warned, render) {
  /** @type {Map<string, ReturnType<typeof approval>>} */
  const questions = new Map();
  /** A question can overtake the events before it, so it stays last while it is open. @type {<E extends HTMLElement>(element: E) => E} */
  const add = (element) => into.insertBefore(element, into.querySelector(".approval:has(button)"));
  /** @type {{thinking?: HTMLElement, element?: HTMLElement, text: string, stale?: boolean}} */
  let message = { text: "" };

  /** @type {{[Kind in keyof TurnEvents]: (event: TurnEvents[Kind]) => unknown}} */
  const handlers = {
    text_delta({ text }) {
      const growing = message;
      growing.text += text;
      growing.element ??= add(h("div", "message"));
      if (growing.stale) return;
      growing.stale = true;
      requestAnimationFrame(() => {
        growing.stale = false;
        if (growing.element) fill(growing.element, render(growing.text));
      });
    },
    thinking_delta({ text }) {
      message.thinking ??= add(h("div", "thinking"));
      message.thinking.append(text);
    },
    message_end() {
      message = { text: "" };
    },
    message_restart() {
      message.element?.remove();
      message.thinking?.remove();
      message = { text: "" };
    },
    tool_call: (call) => add(toolCall(call.name, call.arguments)),
    warning: ({ text }) => warned.has(text) || (warned.add(text) && add(notice(text, "warn"))),
    progress: ({ text }) => add(h("p", "muted", text)),
    attachment: ({ path }) => add(h("p", "muted", "Attached: ", h("code", "", path))),
  };

  /** Ignores a kind that has no handler. @type {<Kind extends keyof TurnEvents>(kind: Kind, event: TurnEvents[Kind]) => unknown} */
  const handle = (kind, event) => handlers[kind]?.(event);

  /** @param {Frame} frame */
  return ({ event, question, closed, paused, error }) => {
    if (event) handle(event.kind, event);
    if (question) {
      const asked = approval(question);
      questions.set(question.id, asked);
      add(asked.element);
    }
    if (closed) questions.get(closed)?.close();
    if (paused) add(h("p", "muted", "Paused until you answer."));
    if (error) add(error.message === "stopped" ? h("p", "muted stopped", "Stopped.") : notice(error.message, "bad"));
  };
}
