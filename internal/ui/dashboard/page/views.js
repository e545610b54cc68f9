/** @import { Overview, View } from "../chat-types.js" */
import { chatView } from "./chat.js";
import { contextView } from "./context.js";
import { costView } from "./cost.js";
import { healthView } from "./health.js";

/**
 * The views, in the order of the navigation. A bare address shows the first. Each is made once for each agent.
 * @type {{name: string, outline: string, make: (agent: string, overview: Overview) => View}[]}
 */
export const VIEWS = [
  { name: "Context", make: contextView, outline: "M4 4h16v16H4zM13 4v16M13 12h7" },
  { name: "Chat", make: chatView, outline: "M4 5h16v11H10l-6 4z" },
  { name: "Cost", make: costView, outline: "M5 20v-7M12 20V4M19 20V9" },
  { name: "Health", make: healthView, outline: "M3 12h4l3-7 4 14 3-7h4" },
];
