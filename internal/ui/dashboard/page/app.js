/** @import { Overview, View } from "../chat-types.js" */
import { addressOf, here } from "./address.js";
import { call, coalesce, isSignedIn, Refusal, signIn, signOut } from "./api.js";
import { button, failure, fill, h, icon, notice, reason, withCode } from "./dom.js";
import { mayLeave } from "./leaving.js";
import { noticeBar } from "./notices.js";
import { drawQuestionBar, questionBar } from "./questions.js";
import { follow, subscribe, unfollow } from "./stream.js";
import { isBeingRead } from "./thread.js";
import { VIEWS } from "./views.js";

/** The end of a sign-in link, which may name a view first. */
const LINK = /^#(?:(\w+)&)?code=(\w+)$/;

/** How many of the latest conversations are looked at for unread ones. */
const COUNTED_CHATS = 30;

const LOGO = import.meta.resolve("./icon.svg");
const brand = () => h("span", "brand", h("img", { src: LOGO, alt: "" }), h("span", "", "chela"));

/** Views are kept, so that an edit outlasts a look at another, and a pass that runs out. @type {Map<string, View>} */
const views = new Map();

const awayBar = h(
  "div",
  { className: "notices away", hidden: true },
  notice("The gateway does not answer. This page goes on when it is back; `chela dashboard` starts it.", "warn"),
);

/** Draws the view that is shown from the gateway's state. */
let refresh = () => {};

let shown = { title: document.title, agent: "" };

/** Counts the private conversations that are unread, in the tab's title, and marks the way to them. */
const markUnread = coalesce(async () => {
  const chats = await call("chats", { agent: shown.agent, limit: COUNTED_CHATS }).catch(() => []);
  const unread = chats.filter((chat) => chat.unread && !chat.shared && !isBeingRead(chat.id)).length;
  document.title = unread ? `(${unread}) ${shown.title}` : shown.title;
  document.body.classList.toggle("has-unread", unread > 0);
});

/** @param {Overview} overview */
function showShell(overview) {
  const main = h("main");
  const links = VIEWS.map(({ name, outline }) => h("a", { "data-view": name }, icon(outline), name));
  const agents = h("select", { ariaLabel: "Agent", hidden: overview.agents.length < 2 });
  agents.append(...overview.agents.map((id) => new Option(id)));
  agents.onchange = () => {
    location.hash = addressOf([here().view], agents.selectedIndex ? agents.value : "");
  };
  const route = () => {
    if (LINK.test(location.hash)) return start();
    const address = here();
    const { name, make } = VIEWS.find((each) => each.name.toLowerCase() === address.view) ?? VIEWS[0];
    agents.value = overview.agents.includes(address.agent) ? address.agent : overview.agents[0];
    for (const [i, link] of links.entries()) {
      link.href = addressOf([VIEWS[i].name.toLowerCase()]);
      link.ariaCurrent = VIEWS[i].name === name ? "page" : null;
    }
    const key = `${name} · ${agents.value}`;
    const view = views.get(key) ?? make(agents.value, overview);
    views.set(key, view);
    shown = { title: `${key} · chela`, agent: agents.value };
    markUnread();
    if (view.element.parentNode !== main) {
      if (main.hasChildNodes()) main.scrollTop = 0; // This forces a layout, for which the first view's request is not to wait.
      fill(main, view.element);
    }
    drawQuestionBar();
    refresh = () => view.refresh(here().path);
    return refresh();
  };
  const account = h("div", "account", agents, button("Sign out", leave, "quiet"));
  const top = h("header", "top", brand(), h("nav", { ariaLabel: "Views" }, ...links), account);
  fill(document.body, top, awayBar, noticeBar, questionBar, main);
  window.onhashchange = route;
  follow();
  route();
}

async function leave() {
  if (!(await mayLeave())) return;
  views.clear();
  signOut();
}

/** @param {string} [problem] */
function showSignIn(problem) {
  const secret = h("input", { type: "password", required: true, autocomplete: "off" });
  const form = h(
    "form",
    "card sign-in",
    brand(),
    h("h1", "", "See what the model sees"),
    h("p", "muted", ...withCode("Run `chela dashboard` on the gateway’s machine, and this page opens signed in.")),
    problem && notice(problem, "bad"),
    h("label", "field", "Or give the gateway’s token or password", secret),
    h("button", "button primary", "Sign in"),
  );
  form.onsubmit = (event) => {
    event.preventDefault();
    signIn(secret.value).then(start, (error) => showSignIn(whyNot(error, "That is not this gateway’s token.")));
  };
  unfollow();
  fill(document.body, h("main", "alone", form));
  window.onhashchange = start;
  secret.focus();
}

/** @type {(error: unknown, ifWrong: string) => string} */
const whyNot = (error, ifWrong) => (error instanceof Refusal && error.status === 401 ? ifWrong : reason(error));

async function start() {
  const [, view = "", code] = LINK.exec(location.hash) ?? [];
  let problem;
  if (code) {
    history.replaceState(null, "", location.pathname + (view && `#${view}`));
    problem = await signIn(code).catch((error) => whyNot(error, "That link was used already, or is too old."));
  }
  if (!isSignedIn()) return showSignIn(problem || undefined);
  try {
    showShell(await call("overview", { brief: true }));
  } catch (error) {
    if (isSignedIn()) fill(document.body, h("main", "alone", failure(error, start)));
  }
}

subscribe("changed", markUnread);
subscribe("away", () => {
  awayBar.hidden = false;
});
subscribe("back", () => {
  awayBar.hidden = true;
  refresh();
});
addEventListener("signedout", () => showSignIn());
start();
