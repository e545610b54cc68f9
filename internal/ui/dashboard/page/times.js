// The gateway writes times in the agent's zone. Chat shows them as that clock had them, whatever the browser's zone is.

const [clock, day, date, fullDate] = /** @type {Intl.DateTimeFormatOptions[]} */ ([
  { hour: "numeric", minute: "2-digit" },
  { month: "short", day: "numeric" },
  { dateStyle: "medium" },
  { dateStyle: "full" },
]).map((options) => new Intl.DateTimeFormat(undefined, { ...options, timeZone: "UTC" }));

/** Drops a time's offset, so that formatting it in UTC shows the clock of its own zone. @type {(at: string) => Date} */
export const wallClock = (at) => new Date(`${at.slice(0, 19)}Z`);

/** @type {(at: string) => number} */
const minutesAhead = (at) => Math.round((wallClock(at).getTime() - Date.parse(at)) / 60_000) || 0;

/** @type {(at: string) => string} */
export const timeOfDay = (at) => clock.format(wallClock(at));

/** Gives a time's day, and names its zone if that is not the browser's. @param {string} at */
export function dayOf(at) {
  const isLocal = minutesAhead(at) === -new Date(at).getTimezoneOffset();
  const zone = at.endsWith("Z") ? "UTC" : `UTC${at.slice(-6)}`;
  return fullDate.format(wallClock(at)) + (isLocal ? "" : ` (${zone})`);
}

/** Gives a time as briefly as tells it from others. @param {string} at */
export function shortTime(at) {
  const today = new Date(Date.now() + minutesAhead(at) * 60_000).toISOString();
  const sameUpTo = (/** @type {string} */ layout) => today.startsWith(at.slice(0, layout.length));
  if (sameUpTo("YYYY-MM-DD")) return timeOfDay(at);
  return (sameUpTo("YYYY") ? day : date).format(wallClock(at));
}
