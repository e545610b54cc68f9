/** @import { Job, Run, Schedules, View, Work } from "../types.js" */
import { call } from "./api.js";
import { badge, button, card, confirmed, empty, fill, h, notice } from "./dom.js";
import { moment, number } from "./format.js";
import { jobForm } from "./job-form.js";
import { heartbeatLine, jobLine } from "./jobs.js";
import { action, lazyDetails, line, panel, sentence, showEach, title } from "./panel.js";

const STEP = 40;

/** @typedef {{agent: string, edit: (job: Job) => void, report: (text: string) => Promise<void>}} Actions */

/** The jobs whose runs are on show, by id. A job is drawn anew whenever its state changes, and its runs stay open. @type {Set<string>} */
const opened = new Set();

/** @param {string} agent @returns {View} */
export function schedulesView(agent) {
  const [about, held] = [h("span"), h("div", "problem")];
  const [formSlot, rest] = [h("div", "slot"), h("div", "rest")];
  const [works, jobs, beat] = [h("ul", "rows"), h("ul", "rows"), h("ul", "rows")];
  const running = card("Running in the background", false, works);
  const none = empty("Nothing is scheduled", "Add a reminder or a task here, or ask the assistant for one.");
  const adder = button("New schedule", () => edit(), "primary");
  /** @type {Schedules} */
  let all;
  let limit = STEP;

  /** @param {string} text */
  const report = (text) => view.report(text);

  /** Only one form is open at a time, so that none is replaced with what was typed in it. @param {Job} [job] */
  function edit(job) {
    view.report(Boolean(formSlot.firstChild) && "Save or cancel this one first.", "warn");
    if (!formSlot.firstChild) {
      const form = jobForm(agent, job, all, (saved) => {
        fill(formSlot);
        report(saved ? `Saved “${saved.name}”.${saved.next ? ` It is next due on ${moment(saved.next)}.` : ""}` : "");
      });
      fill(formSlot, form.element);
      form.focus();
    }
    formSlot.scrollIntoView({ block: "nearest" });
  }

  function showMore() {
    limit += STEP;
    view.refresh();
  }

  const actions = { agent, edit, report };
  adder.disabled = true;
  const view = panel({
    header: [title("Schedules", about), adder],
    above: formSlot,
    content: [held, running, card("Reminders and tasks", false, jobs, rest, beat, none)],
    look: "narrow",
    everyMs: 3000,
    load: () => Promise.all([call("schedules", { agent }), call("running", { agent })]),
    draw([schedules, work]) {
      all = schedules;
      const { idle, zone, heartbeat } = all;
      adder.disabled = false;
      fill(about, `Times are in ${zone}.`);
      showEach(held, idle ? [idle] : [], (text) => notice(sentence(text), "bad"));
      running.hidden = !work.length;
      showEach(works, work, (each) => workRow(each, actions));
      const rows = all.jobs.slice(0, limit).map((job) => ({ job, idle, zone }));
      showEach(jobs, rows, (row) => jobRow(row.job, row, actions));
      const left = all.jobs.length - rows.length;
      showEach(rest, left ? [left] : [], (n) => button(`Show more (${number(n)} left)`, showMore));
      showEach(beat, heartbeat ? [heartbeat] : [], (each) => h("li", "", heartbeatLine(each)));
      none.hidden = all.jobs.length > 0;
    },
  });
  return view;
}

/** @param {Work} work @param {Actions} actions */
function workRow({ id, label, subagent, started, stopping }, { report }) {
  const outcome = h("div", "problem");
  const stop = action("Stop", outcome, async () => {
    const ended = await call("running-stop", { id });
    await report(ended ? `“${label}” has ended.` : "");
  });
  stop.ariaLabel = `Stop ${label}`;
  const facts = `${subagent ? "Sub-agent" : "Command"} · since ${moment(started)}`;
  return h("li", "", line(label, stopping ? badge("stopping", "warn") : stop, facts), outcome);
}

/** @param {Job} job @param {Pick<Schedules, "idle" | "zone">} all @param {Actions} actions */
function jobRow(job, all, { agent, edit, report }) {
  const { id, name, enabled } = job;
  const outcome = h("div", "problem");
  const run = async () => {
    await call("job-run", { agent, id });
    await report(`Asked for a run of “${name}”.`);
  };
  const toggle = async () => {
    await call("job-save", { agent, id, patch: { enabled: !enabled } });
    await report("");
  };
  const remove = async () => {
    if (!(await confirmed(`Remove “${name}”?`, "Its grants go with it. This cannot be undone.", "Remove it"))) return;
    await call("job-remove", { agent, id });
    await report(`Removed “${name}”.`);
  };
  const controls = [
    action("Run now", outcome, run),
    button("Edit", () => edit(job)),
    action(enabled ? "Pause" : "Resume", outcome, toggle),
    action("Remove", outcome, remove, "quiet"),
  ];
  for (const each of controls) each.ariaLabel = `${each.textContent}: ${name}`;
  const prompt = job.payload.text ?? job.payload.message;
  const runs = lazyDetails(["Latest runs"], async () => {
    const records = await call("job-runs", { agent, id });
    return records.length ? h("ul", "rows", records.map(runRow)) : "No run is on record.";
  });
  runs.open = opened.has(id);
  runs.addEventListener("toggle", () => (runs.open ? opened.add(id) : opened.delete(id)));
  const text = prompt !== name && h("p", "prompt", prompt);
  return h("li", "job", jobLine(job, all), text, h("div", "actions", controls), outcome, job.last && runs);
}

/** @type {Record<string, string>} */
const RUN_TONES = { ok: "good", error: "bad", waiting: "warn", skipped: "warn" };

/** @param {Run} run */
const runRow = ({ at, status, error, summary, silent }) =>
  h(
    "li",
    "",
    line(moment(at), badge(status, RUN_TONES[status]), error ?? summary, silent && !error && "It sent nothing."),
  );
