/** @import { Notice } from "../chat-types.js" */
import { call, coalesce } from "./api.js";
import { button, fill, h, notice } from "./dom.js";
import { subscribe } from "./stream.js";

/** Stands above every view, with the reminders and failures that no chat has got, until they are dismissed. */
export const noticeBar = h("div", { className: "notices owed", ariaLive: "polite" });

let drawn = "";

/** @param {Notice} owed */
function show({ id, text, quote, problem }) {
  // A second click would dismiss the notice that moves up, unread.
  const dismiss = (/** @type {MouseEvent} */ event) => event.detail > 1 || call("seen", { id }).then(load, load);
  return notice([text, quote].join("\n\n").trim(), problem ? "bad" : "", button("Dismiss", dismiss, "quiet"));
}

const load = coalesce(async () => {
  const notices = await call("notices").catch(() => undefined); // The shell reports a gateway that is away.
  const ids = JSON.stringify(notices?.map(({ id }) => id));
  if (!notices || ids === drawn) return;
  drawn = ids;
  fill(noticeBar, ...notices.map(show));
});
subscribe("changed", load);
