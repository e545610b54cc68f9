/** @import { Job, Schedules } from "../types.js" */
import { call } from "./api.js";
import { button, card, h } from "./dom.js";
import { moment } from "./format.js";
import { dailyTime, isUnnamed, WEEKDAYS } from "./jobs.js";
import { guardLeaving } from "./leaving.js";
import { action } from "./panel.js";

const UNITS = { days: 86_400_000, hours: 3_600_000, minutes: 60_000, seconds: 1000 };
const NAME_LENGTH = 80;

/** Returns the name that the gateway gives a job that has none. @type {(text: string) => string} */
const usualName = (text) => [...text.trim().replace(/\s+/g, " ")].slice(0, NAME_LENGTH).join("").trim();

/** @type {(label: string, control: HTMLElement) => HTMLElement} */
const field = (label, control) => h("label", "field", label, Object.assign(control, { ariaLabel: label }));

/** @type {(value: string, ...options: string[][]) => HTMLSelectElement} */
const select = (value, ...options) =>
  Object.assign(h("select", "", ...options.map(([key, label]) => new Option(label, key))), { value });

/** Makes the fields that say when a job runs. @param {Job | undefined} job @param {Schedules} all */
function whenFields(job, { now, zone }) {
  const daily = job && dailyTime(job.schedule, zone);
  const repeat = select(
    daily?.days ?? job?.schedule.kind ?? "at",
    ["at", "Once"],
    ["*", "Every day"],
    ["1-5", "Every weekday"],
    ...WEEKDAYS.map((name, i) => [String(i), `Every ${name}`]),
    ["every", "At an interval"],
    ["cron", "By a cron expression"],
  );
  const inAnHour = new Date(Date.parse(`${now.slice(0, 16)}Z`) + UNITS.hours).toISOString();
  const at = h("input", { type: "datetime-local", required: true, value: (job?.at ?? inAnHour).slice(0, 16) });
  const time = h("input", { type: "time", required: true, value: daily?.time ?? "09:00" });
  const everyMs = job?.schedule.everyMs ?? UNITS.hours;
  const size = Object.values(UNITS).find((ms) => everyMs % ms === 0) ?? UNITS.seconds;
  const amount = h("input", { type: "number", required: true, min: "1", step: "any", value: String(everyMs / size) });
  const unit = select(String(size), ...Object.entries(UNITS).map(([name, ms]) => [String(ms), name]));
  const expr = h("input", { required: true, placeholder: "0 9 * * 1-5", value: job?.schedule.expr ?? "" });
  const exprZone = job?.schedule.kind === "cron" ? (job.schedule.tz ?? "the host’s zone") : zone;
  /** @type {Record<string, HTMLElement[]>} */
  const fields = {
    at: [field(`Date and time (${zone})`, at)],
    every: [field("Every", amount), field("Unit", unit)],
    cron: [field(`Expression (${exprZone})`, expr)],
  };
  // The host's zone has no name to send, so a job that has a zone keeps it.
  const timeField = [field(`Time (${(isUnnamed(zone) && job?.schedule.tz) || zone})`, time)];
  const [element, first] = [h("div", "fields"), field("When", repeat)];
  element.append(first);
  repeat.onchange = () => {
    while (first.nextSibling) first.nextSibling.remove();
    element.append(...(fields[repeat.value] ?? timeField));
  };
  repeat.dispatchEvent(new Event("change"));

  function read() {
    if (repeat.value === "at") return { kind: "at", at: at.value };
    if (repeat.value === "every")
      return { kind: "every", everyMs: Math.round(amount.valueAsNumber * Number(unit.value)) };
    if (repeat.value === "cron") return { kind: "cron", expr: expr.value };
    const [hour, minute] = time.value.split(":").map(Number);
    return { kind: "cron", expr: `${minute} ${hour} * * ${repeat.value}`, tz: isUnnamed(zone) ? undefined : zone };
  }
  return { element, read };
}

/** @param {Job} [job] */
function kindOf(job) {
  if (job?.payload.kind !== "agentTurn") return "reminder";
  return job.delivery?.mode === "none" ? "quiet" : "task";
}

/**
 * Makes the form that adds a job, or edits one. An edit sends only what was changed, so the rest of the job stays as it is.
 * @param {string} agent @param {Job | undefined} job @param {Schedules} all
 * @param {(saved?: Job) => void} done is called after a save, or without a job if there was none
 */
export function jobForm(agent, job, all, done) {
  const prompt = job?.payload.text ?? job?.payload.message ?? "";
  const text = h("textarea", { required: true, rows: 3, placeholder: "Remind me to water the beans.", value: prompt });
  // A name that is only the start of the text follows the text.
  const isNamed = job && job.name.trim() !== usualName(prompt);
  const name = h("input", {
    maxLength: NAME_LENGTH,
    placeholder: "The start of the text",
    value: isNamed ? job.name : "",
  });
  const kind = select(
    kindOf(job),
    ["reminder", "A reminder, in the conversation"],
    ["task", "A task that sends its reply"],
    ["quiet", "A task that only records its reply"],
  );
  const when = whenFields(job, all);
  const shownText = text.value;

  const read = () => ({
    name: name.value.trim() || text.value,
    schedule: when.read(),
    payload: {
      kind: kind.value === "reminder" ? "systemEvent" : "agentTurn",
      text: text.value === shownText ? undefined : text.value, // What is shown may have a mask in place of a secret.
    },
    delivery: { task: { mode: "announce" }, quiet: { mode: "none" } }[kind.value],
  });
  /** @type {Record<string, unknown>} */
  const first = read();
  const edits = () => Object.entries(read()).filter(([key, now]) => JSON.stringify(now) !== JSON.stringify(first[key]));
  const unguard = guardLeaving(() => edits().length > 0 && "A schedule is not saved yet.");
  /** @param {Job} [saved] */
  const close = (saved) => {
    unguard();
    done(saved);
  };

  const outcome = h("div", "problem");
  async function submit() {
    if (!form.reportValidity()) return;
    const edited = Object.fromEntries(edits());
    const { at } = when.read();
    if (at && at < all.now.slice(0, 16) && (!job || edited.schedule)) {
      throw new Error(`That time has passed. It is ${moment(all.now)} in ${all.zone}.`);
    }
    // A job for one time switches itself off once that has passed, so a new time is meant to count.
    const patch = job ? { ...edited, enabled: job.at && edited.schedule ? true : undefined } : read();
    close(await call("job-save", { agent, id: job?.id, patch }));
  }
  const save = Object.assign(action(job ? "Save" : "Add it", outcome, submit, "primary"), { type: "submit" });
  const form = h(
    "form",
    { className: "job-form", noValidate: true, onsubmit: (event) => event.preventDefault() },
    field("What the assistant is told", text),
    when.element,
    h("div", "fields", field("Kind", kind), field("Name", name)),
    outcome,
    h(
      "div",
      "actions",
      save,
      button("Cancel", () => close()),
    ),
  );
  return { element: card(job ? "Edit the schedule" : "A new schedule", false, form), focus: () => text.focus() };
}
