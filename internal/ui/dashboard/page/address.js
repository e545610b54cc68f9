// The page's address is #VIEW/PART/PART?agent=ID. The parts are the view's own, and the default agent is not named.

/** @param {string} part */
function decode(part) {
  try {
    return decodeURIComponent(part);
  } catch {
    return part; // It was typed with a lone percent sign.
  }
}

/** Reads the address that is shown. */
export function here() {
  const [parts, query] = location.hash.slice(1).split("?");
  const [view, ...path] = parts.split("/").map(decode);
  return { view, path, agent: new URLSearchParams(query).get("agent") ?? "" };
}

/** Returns the address of a view's name and parts, as for a link. @param {string[]} parts */
export function addressOf(parts, agent = here().agent) {
  const path = parts.map((part) => encodeURIComponent(part).replaceAll("%3A", ":")).join("/");
  return `#${path}${agent && `?agent=${encodeURIComponent(agent)}`}`;
}
