/** @import { Notice } from "../chat-types.js" */
import { call } from "./api.js";
import { button, fill, h, notice } from "./dom.js";

const POLL_MS = 1000;

/** Shows reminders and failures that no chat has got, until they are dismissed. It looks for them while it is on the page. */
export function noticeBar() {
  const bar = h("div", { className: "notices owed", ariaLive: "polite" });
  let drawn = "";

  /** @param {Notice} owed */
  function show({ id, text, quote, problem }) {
    const dismiss = () => call("seen", { id }).then(refresh, refresh);
    return notice([text, quote].join("\n\n").trim(), problem ? "bad" : "", button("Dismiss", dismiss, "quiet"));
  }

  async function refresh() {
    const notices = await call("notices").catch(() => undefined); // the views report a gateway that is away
    const ids = JSON.stringify(notices?.map(({ id }) => id));
    if (!notices || ids === drawn) return;
    drawn = ids;
    fill(bar, ...notices.map(show));
  }

  const timer = setInterval(() => (bar.isConnected ? document.hidden || refresh() : clearInterval(timer)), POLL_MS);
  refresh();
  return bar;
}
