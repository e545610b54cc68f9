// The gateway writes times in the agent's zone. Chat shows them as that clock had them, whatever the browser's zone is.

/** Drops a time's offset, so that formatting it in UTC shows the clock of its own zone. @type {(at: string) => Date} */
const wallClock = (at) => new Date(`${at.slice(0, 19)}Z`);

/**
 * Returns a function that shows a time by the clock of its own zone. A format takes milliseconds to make, so that waits for its first use.
 * @param {Intl.DateTimeFormatOptions} options @returns {(at: string) => string}
 */
export function timeFormat(options) {
  /** @type {Intl.DateTimeFormat | undefined} */
  let format;
  return (at) => {
    format ??= new Intl.DateTimeFormat(undefined, { ...options, timeZone: "UTC" });
    return format.format(wallClock(at));
  };
}

export const timeOfDay = timeFormat({ hour: "numeric", minute: "2-digit" });
const day = timeFormat({ month: "short", day: "numeric" });
const date = timeFormat({ dateStyle: "medium" });
const fullDate = timeFormat({ dateStyle: "full" });

/** @type {(at: string) => number} */
const minutesAhead = (at) => Math.round((wallClock(at).getTime() - Date.parse(at)) / 60_000) || 0;

/** Gives a time's day, and names its zone if that is not the browser's. @param {string} at */
export function dayOf(at) {
  const isLocal = minutesAhead(at) === -new Date(at).getTimezoneOffset();
  const zone = at.endsWith("Z") ? "UTC" : `UTC${at.slice(-6)}`;
  return fullDate(at) + (isLocal ? "" : ` (${zone})`);
}

/** Gives a time as briefly as tells it from others. @param {string} at */
export function shortTime(at) {
  const today = new Date(Date.now() + minutesAhead(at) * 60_000).toISOString();
  const sameUpTo = (/** @type {string} */ layout) => today.startsWith(at.slice(0, layout.length));
  if (sameUpTo("YYYY-MM-DD")) return timeOfDay(at);
  return (sameUpTo("YYYY") ? day : date)(at);
}
