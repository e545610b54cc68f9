// The JSON of the routes of the shell and of Chat, as far as the page reads it. Only the type checker loads this file.

/**
 * @typedef {{agent?: string, key?: string, sessionId?: string, sender?: string}} Address
 * @typedef {{id: number, address: Address, title: string, updated: string, shared: boolean, current: boolean}} Chat
 * @typedef {{name: string, summary: string, tabular: boolean}} Command
 * @typedef {{agents: string[], chats: Chat[], commands: Command[]}} Overview
 * @typedef {{id: string, name: string, arguments: string}} ToolCall
 * @typedef {{seq: number, at: string, role: string, text: string, tag?: string, calls?: ToolCall[], failed?: boolean}} Entry
 * @typedef {{id: string, shown: string, asker: string, choices: {answer: number, label: string}[]}} Question
 * @typedef {{text_delta: {text: string}, thinking_delta: {text: string}, message_end: {}, message_restart: {},
 *   tool_call: ToolCall, warning: {text: string}, progress: {text: string}, attachment: {path: string}}} TurnEvents by kind
 * @typedef {{[Kind in keyof TurnEvents]: {kind: Kind} & TurnEvents[Kind]}[keyof TurnEvents]} TurnEvent
 * @typedef {{event?: TurnEvent, question?: Question, closed?: string, paused?: boolean, answer?: object,
 *   error?: {message: string}}} Frame
 */

/**
 * @typedef {{id: string, text: string, quote?: string, problem: boolean}} Notice
 * @typedef {{overview: Overview, transcript: Entry[], notices: Notice[], seen: object, questions: Question[]}} ChatRoutes
 * @typedef {ChatRoutes & import("./types.js").PanelRoutes} Routes
 */

/**
 * @typedef {object} View
 * @property {HTMLElement} element
 * @property {(path: string[]) => unknown} refresh Draws from the gateway's state, given the address after the view's name.
 *   It is called when the view is shown, when its address changes, and when the gateway is back.
 */

/**
 * @typedef {{conversation: {key: string, shared: boolean}}} TurnMark
 * @typedef {{away: {}, back: {}, turn_start: TurnMark, turn_end: TurnMark}} StreamEvents by kind
 */

export {};
