/** @import { Channel, Finding, Health, Pairing, Schedule, Skill, View } from "../types.js" */
import { call } from "./api.js";
import { badge, button, card, empty, failure, fill, h, longList, notice, reason, withCode } from "./dom.js";
import { capital, moment, number } from "./format.js";

/** @import { Child } from "./dom.js" */

/** @param {string} agent @returns {View} */
export function healthView(agent) {
  const [body, about] = [h("div", "stack"), h("p", "muted", "Checking…")];
  async function refresh() {
    try {
      const health = await call("health", { agent });
      fill(about, `chela ${health.status.version} · ${health.status.model}`);
      fill(body, sections(health, refresh));
    } catch (error) {
      fill(body, failure(error, refresh));
    }
  }
  const header = h("header", "", h("div", "", h("h1", "", "Health"), about), button("Check again", refresh));
  return { element: h("div", "view", header, body), refresh };
}

/** @param {Health} health @param {() => void} refresh */
function sections({ findings, status, skills, schedules, pairings }, refresh) {
  const offered = skills.filter((each) => each.inPrompt);
  const withheldFirst = [...skills.filter((each) => !each.inPrompt), ...offered];
  const left = [
    listCard(
      "Doctor",
      findings.map(finding),
      empty("All is well", "Nothing is broken, unsafe, cut, skipped or costly."),
    ),
    card(
      "Skills",
      h("span", "muted", `${number(offered.length)} of ${number(skills.length)} in the prompt`),
      skills.length
        ? longList("skills", withheldFirst, (each) => `${each.name} ${each.description} ${each.reason}`, skill)
        : empty("No skills", "`chela skills install` adds one."),
    ),
  ];
  const right = [
    listCard(
      "Channels",
      status.channels.map(channel),
      empty("No channels", "Add a chat service under `channels` in the config; `chela docs channels` shows how."),
    ),
    listCard(
      "Pairing requests",
      pairings.map((each) => pairing(each, refresh)),
      empty("Nobody is waiting", "Someone new who writes to the assistant appears here."),
    ),
    listCard(
      "Schedules",
      schedules.map(schedule),
      empty("Nothing is scheduled", "Ask the assistant for a reminder, or see `chela cron`."),
    ),
  ];
  return h("div", "pair uneven", h("div", "stack", ...left), h("div", "stack", ...right));
}

/** @type {(title: string, lines: HTMLElement[], none: HTMLElement) => HTMLElement} */
const listCard = (title, lines, none) =>
  card(
    title,
    lines.length > 0 && h("span", "muted", number(lines.length)),
    lines.length ? h("ul", "rows", ...lines.map((each) => h("li", "", each))) : none,
  );

/** @type {(title: string, state: Child, ...details: (string | false | undefined)[]) => HTMLElement} */
const line = (title, state, ...details) =>
  h(
    "div",
    "line",
    h("span", "", h("b", "", title), ...details.map((text) => text && h("small", "", ...withCode(text)))),
    state,
  );

/** @type {Record<string, string>} */
const TONES = {
  broken: "bad",
  unsafe: "bad",
  lost: "warn",
  cut: "warn",
  skipped: "warn",
  connected: "good",
  connecting: "warn",
  off: "bad",
};

/** @type {(each: Finding) => HTMLElement} */
const finding = ({ kind, subject, problem, fix }) =>
  line(subject, badge(kind, TONES[kind]), capital(problem), `Fix: ${fix}`);

/** @type {(each: Channel) => HTMLElement} */
const channel = ({ service, account, state, problem }) =>
  line(service, badge(state, TONES[state]), problem ?? `Account: ${account}`);

/** @type {(each: Skill) => HTMLElement} */
const skill = ({ name, source, inPrompt, description, reason }) =>
  line(name, inPrompt ? badge(source) : badge("not offered", "warn"), inPrompt ? description : capital(reason));

/** @type {(each: Schedule) => HTMLElement} */
const schedule = ({ name, when, enabled, next, last, error }) =>
  line(
    name,
    error ? badge("failed", "bad") : badge(enabled ? "on" : "off", enabled ? "good" : ""),
    when,
    next > 0 && `Next: ${moment(next)}`,
    last > 0 && `Last: ${moment(last)}`,
    error,
  );

/** @param {Pairing} request @param {() => void} refresh */
function pairing({ channel, id, name, username, code }, refresh) {
  const problem = h("div");
  const approve = (/** @type {boolean} */ owner) => {
    if (owner && !confirm(`An owner can read your notes and run commands. Is ${id} on ${channel} you?`)) return;
    call("pair", { channel, code, owner }).then(refresh, (error) => fill(problem, notice(reason(error), "bad")));
  };
  // A stranger chose the names, so they come last, and cannot reorder the rest.
  const names = h(
    "small",
    "",
    "Calls themselves ",
    h("bdi", "", [name, username].filter(Boolean).join(", ") || "nothing"),
  );
  const who = h("span", "", h("b", "", `${channel} ${id}`), names);
  const actions = h(
    "div",
    "actions",
    button("Let in as a guest", () => approve(false)),
    button("This is me", () => approve(true)),
  );
  return h("div", "pairing", h("div", "line", who, h("code", "", code)), actions, problem);
}
