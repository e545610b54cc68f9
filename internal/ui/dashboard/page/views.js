/** @import { Overview, View } from "../chat-types.js" */
import { changesView } from "./changes.js";
import { chatView } from "./chat.js";
import { contextView } from "./context.js";
import { costView } from "./cost.js";
import { grantsView } from "./grants.js";
import { healthView } from "./health.js";
import { schedulesView } from "./schedules.js";

/**
 * The views, in the order of the navigation. A bare address shows the first. Each is made once for each agent.
 * @type {{name: string, outline: string, make: (agent: string, overview: Overview) => View}[]}
 */
export const VIEWS = [
  { name: "Context", make: contextView, outline: "M4 4h16v16H4zM13 4v16M13 12h7" },
  { name: "Chat", make: chatView, outline: "M4 5h16v11H10l-6 4z" },
  { name: "Cost", make: costView, outline: "M5 20v-7M12 20V4M19 20V9" },
  { name: "Changes", make: changesView, outline: "M9 5 4 10l5 5M4 10h10a5 5 0 0 1 0 10h-3" },
  { name: "Schedules", make: schedulesView, outline: "M12 4a8 8 0 1 0 0 16 8 8 0 0 0 0-16M12 8v4l3 2" },
  { name: "Grants", make: grantsView, outline: "M12 3 5 6v6c0 4 3 7 7 9 4-2 7-5 7-9V6z" },
  { name: "Health", make: healthView, outline: "M3 12h4l3-7 4 14 3-7h4" },
];
