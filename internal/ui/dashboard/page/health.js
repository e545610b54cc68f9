/** @import { Channel, Finding, Pairing, Schedules, Skill, View } from "../types.js" */
import { addressOf } from "./address.js";
import { call } from "./api.js";
import { badge, button, card, confirmed, empty, fill, h, longList, notice } from "./dom.js";
import { capital, moment, number } from "./format.js";
import { heartbeatLine, jobLine } from "./jobs.js";
import { action, line, panel, sentence, showEach, title } from "./panel.js";

/** @param {string} agent @returns {View} */
export function healthView(agent) {
  const about = h("span", "", "Checking…");
  const [findingSlot, skillSlot, channelSlot, pairingSlot, scheduleSlot] = Array.from({ length: 5 }, () => h("div"));
  const columns = [
    h("div", "stack", findingSlot, skillSlot),
    h("div", "stack", channelSlot, pairingSlot, scheduleSlot),
  ];
  const view = panel({
    header: [title("Health", about), button("Check again", () => void view.refresh())],
    content: [h("div", "pair uneven", columns)],
    everyMs: 10_000,
    load: () => call("health", { agent }),
    draw({ findings, status, skills, schedules: { now, ...schedules }, moreJobs, pairings }) {
      fill(about, `chela ${status.version} · ${status.model} · checked ${moment(now)} (${schedules.zone})`);
      showEach(findingSlot, [findings], findingCard);
      showEach(skillSlot, [skills], skillCard);
      showEach(channelSlot, [status.channels], channelCard);
      showEach(pairingSlot, [pairings], (all) => pairingCard(all, view.refresh));
      showEach(scheduleSlot, [{ ...schedules, moreJobs }], scheduleCard);
    },
  });
  return view;
}

/** @param {Finding[]} findings */
const findingCard = (findings) =>
  listCard("Doctor", findings.map(finding), empty("All is well", "Nothing is broken, unsafe, cut, skipped or costly."));

/** @param {Skill[]} skills */
function skillCard(skills) {
  const offered = skills.filter((each) => each.inPrompt);
  const withheldFirst = [...skills.filter((each) => !each.inPrompt), ...offered];
  return card(
    "Skills",
    h("span", "muted", `${number(offered.length)} of ${number(skills.length)} in the prompt`),
    skills.length
      ? longList("skills", withheldFirst, (each) => `${each.name} ${each.description} ${each.reason}`, skill)
      : empty("No skills", "`chela skills install` adds one."),
  );
}

/** @param {Channel[]} channels */
const channelCard = (channels) =>
  listCard(
    "Channels",
    channels.map(channel),
    empty("No channels", "Add a chat service under `channels` in the config; `chela docs channels` shows how."),
  );

/** @param {Pairing[]} pairings @param {() => Promise<void>} refresh */
const pairingCard = (pairings, refresh) =>
  listCard(
    "Pairing requests",
    pairings.map((each) => pairing(each, refresh)),
    empty("Nobody is waiting", "Someone new who writes to the assistant appears here."),
  );

/** @param {Omit<Schedules, "now"> & {moreJobs: number}} all */
function scheduleCard(all) {
  const lines = all.jobs.map((job) => jobLine(job, all));
  if (all.heartbeat) lines.unshift(heartbeatLine(all.heartbeat));
  return card(
    "Schedules",
    h("a", { href: addressOf(["schedules"]) }, all.moreJobs ? `${number(all.moreJobs)} more` : "Manage"),
    all.idle && notice(sentence(all.idle), "bad"),
    lines.length ? rows(lines) : empty("Nothing is scheduled", "Ask the assistant for a reminder."),
  );
}

/** @type {(lines: HTMLElement[]) => HTMLElement} */
function rows(lines) {
  const items = lines.map((each) => h("li", "", each));
  return h("ul", "rows", items);
}

/** @type {(name: string, lines: HTMLElement[], none: HTMLElement) => HTMLElement} */
const listCard = (name, lines, none) =>
  card(name, lines.length > 0 && h("span", "muted", number(lines.length)), lines.length ? rows(lines) : none);

/** @type {Record<string, string>} */
const TONES = {
  broken: "bad",
  unsafe: "bad",
  lost: "warn",
  ungranted: "warn",
  retiring: "warn",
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

/** @param {Pairing} request @param {() => Promise<void>} refresh */
function pairing({ channel, id, name, username, code }, refresh) {
  const problem = h("div", "problem");
  const approve = async (/** @type {boolean} */ owner) => {
    const rights = "An owner can read your notes and run commands.";
    if (owner && !(await confirmed(`Is ${id} on ${channel} you?`, rights, "Yes, make it an owner"))) return;
    await call("pair", { channel, code, owner });
    await refresh();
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
    action("Let in as a guest", problem, () => approve(false)),
    action("This is me", problem, () => approve(true)),
  );
  return h("div", "pairing", h("div", "line", who, h("code", "", code)), actions, problem);
}
