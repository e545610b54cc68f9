// How jobs and heartbeats are put into words, for the views of schedules and of health.

/** @import { Heartbeat, Job, Schedules } from "../types.js" */
import { badge } from "./dom.js";
import { count, interval, moment } from "./format.js";
import { line } from "./panel.js";

export const WEEKDAYS = ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];

/**
 * Reads a cron expression that names one time of day, on every day, on weekdays or on one day of the week.
 * @param {Job["schedule"]} schedule @param {string} zone the agent's; a time in another is not read
 * @returns {{days: string, time: string} | undefined} days is the expression's last field
 */
export function dailyTime({ expr = "", tz }, zone) {
  const [, minute, hour, days] = /^(\d\d?) (\d\d?) \* \* (\*|1-5|[0-6])$/.exec(expr) ?? [];
  if (!days || (tz ? tz !== zone : !isUnnamed(zone))) return undefined;
  return { days, time: `${hour.padStart(2, "0")}:${minute.padStart(2, "0")}` };
}

/** Reports whether a zone is the host's, and known only by its offset. @type {(zone: string) => boolean} */
export const isUnnamed = (zone) => /^UTC[+-]/.test(zone);

/** @param {Job} job @param {string} zone */
function describeSchedule({ schedule, at }, zone) {
  if (at) return `Once, on ${moment(at)}`;
  if (schedule.everyMs) return `Every ${interval(schedule.everyMs)}`;
  const daily = dailyTime(schedule, zone);
  if (!daily) return `By \`${schedule.expr}\`${schedule.tz === zone ? "" : ` in ${schedule.tz ?? "the host’s zone"}`}`;
  return `Every ${{ "*": "day", "1-5": "weekday" }[daily.days] ?? WEEKDAYS[Number(daily.days)]} at ${daily.time}`;
}

/** @param {Job} job @param {string} idle what keeps all jobs from running */
function jobState({ enabled, state }, idle) {
  if (state.runningAtMs)
    return state.lastStatus === "waiting" ? badge("waits for you", "warn") : badge("running", "good");
  if (state.lastStatus === "error") return badge("failed", "bad");
  if (!enabled) return badge("off");
  if (idle) return badge("held up", "bad");
  return state.lastStatus === "skipped" ? badge("skipped", "warn") : badge("on", "good");
}

/** @param {Job} job @param {Pick<Schedules, "idle" | "zone">} all */
export const jobLine = (job, { idle, zone }) =>
  line(
    job.name,
    jobState(job, idle),
    describeSchedule(job, zone),
    [job.next && !idle && !job.at && `Next: ${moment(job.next)}`, job.last && `Last: ${moment(job.last)}`]
      .filter(Boolean)
      .join(" · "),
    job.state.lastError,
  );

/** @param {Heartbeat} heartbeat */
export const heartbeatLine = ({ everyMs, next, failures, error }) =>
  line(
    "Heartbeat",
    failures || error ? badge("failed", "bad") : next ? badge("on", "good") : badge("held up", "bad"),
    `Every ${interval(everyMs)}`,
    next ? `Next: ${moment(next)}` : "The active hours leave no time for one.",
    failures > 1 && `${count(failures, "failure")} in a row`,
    error,
  );
