// The JSON of the routes of every view but Chat, as far as the page reads it. Only the type checker loads this file.

/**
 * @typedef {import("./chat-types.js").Address} Address
 * @typedef {import("./chat-types.js").Chat} Chat
 * @typedef {import("./chat-types.js").Overview} Overview
 * @typedef {import("./chat-types.js").View} View
 */

/**
 * @typedef {{name: string, tokens: number, text: string}} Part
 * @typedef {{kind: "instructions" | "files" | "skills" | "tools" | "history", tokens: number, parts: Part[]}} Group
 * @typedef {{firstLine: number, lastLine: number, cap: string}} Cut
 * @typedef {{name: string, missing: boolean, rawChars: number, injectedChars: number, tokens: number, cut?: Cut}} InjectedFile
 * @typedef {{name: string, changes: {file: string, kind: string}[]}} HookRun
 * @typedef {{tokens: number, model: string, tokenizer: string, starter: boolean, injectedWorkspaceFiles: InjectedFile[],
 *   bootstrapMaxChars: number, bootstrapTotalMaxChars: number,
 *   hooks?: HookRun[], skills: {omitted: number, entries: {name: string, shortened: boolean}[]}}} Report
 * @typedef {{name: string, skill: boolean, bill: number, cost?: number}} DailyPart
 * @typedef {{frozen: boolean, lost: string, lostClipped: boolean, hookDiff: string}} FileNotes
 * @typedef {{report: Report, session: {shared: boolean, contextTokens: number, nextMiss?: string},
 *   daily: {cold: number, warm: number, assumed: boolean, parts: DailyPart[]}, warnings: string[],
 *   groups: Group[], notes: Record<string, FileNotes>, nextDiff: string, editable: string[],
 *   folded: {messages: number, spared: number, prepared: string}}} Context
 * @typedef {{seq: number, at: string, role: string, text: string}} FoldedMessage
 * @typedef {{tokens: number, cost?: number}} AdviceSaving
 * @typedef {{heading: string, file?: string, lines?: number[], spans: string, subject: string, text: string,
 *   saving: AdviceSaving}} AdviceFinding
 * @typedef {{findings: AdviceFinding[], saving: AdviceSaving, basis: string}} Advice
 * @typedef {{disk: string, mine: string, theirs: string, merged: string, conflicts: number}} Comparison
 */

/**
 * @typedef {{input: number, cacheRead: number, cacheWrite: number, output: number}} Usage
 * @typedef {{calls: number, usage: Usage, cost: number, unpriced: number}} Tally
 * @typedef {{date: string, turns: Tally, heartbeats: Tally, renewals: Tally}} Day
 * @typedef {{at: string, key: string, model: string, calls: number, usage: Usage, cost?: number, misses: string[],
 *   diff: string}} Turn
 * @typedef {{total: number, daily: number, days: number, reaches?: string}} Forecast
 * @typedef {{period: string, text: string, amount: number, lifted?: number, spent: number, forecast?: Forecast}} Limit
 * @typedef {{tokens: number, dollars: number}} Amount
 * @typedef {{calls: number, spent: Amount, helped: number, avoided: Amount, unpriced: boolean}} Saving
 * @typedef {{days: Day[], turns: Turn[], names: Record<string, string>, month: Tally, forecast?: Forecast, limits: Limit[],
 *   savings: {folds: Saving, renewals: Saving}, zone: string}} Spending
 */

/**
 * @typedef {{path: string, action: string}} FileChange
 * @typedef {{id: number, at: string, by: string, takesBack: boolean, undone?: "wholly" | "partly", files: FileChange[],
 *   moreFiles: number}} Change
 * @typedef {{changes: Change[], more: boolean, droppedUntil?: string, zone: string}} Changes
 * @typedef {FileChange & {target: string, diff: string, note: string}} FileDiff
 * @typedef {{id: number, agent: string, kind: "command" | "key" | "folder" | "host" | "action" | "", allows: string,
 *   holder: string, granted: string, lastUsed?: string}} Grant
 */

/**
 * @typedef {{id: string, name: string, enabled: boolean, at?: string, next?: string, last?: string,
 *   schedule: {kind: string, everyMs?: number, expr?: string, tz?: string},
 *   payload: {kind: string, text?: string, message?: string}, delivery?: {mode?: string},
 *   state: {runningAtMs?: number, lastStatus?: string, lastError?: string}}} Job
 * @typedef {{everyMs: number, next?: string, failures: number, error: string}} Heartbeat
 * @typedef {{jobs: Job[], heartbeat?: Heartbeat, idle: string, now: string, zone: string}} Schedules
 * @typedef {{at: string, status: string, error?: string, summary?: string, silent?: boolean}} Run
 * @typedef {{id: string, label: string, subagent: boolean, started: string, stopping: boolean}} Work
 */

/**
 * @typedef {{kind: string, subject: string, problem: string, fix: string}} Finding
 * @typedef {{service: string, account: string, state: string, problem?: string}} Channel
 * @typedef {{name: string, description: string, source: string, inPrompt: boolean, reason: string}} Skill
 * @typedef {{channel: string, id: string, name?: string, username?: string, code: string}} Pairing
 * @typedef {{findings: Finding[], status: {version: string, model: string, channels: Channel[]}, skills: Skill[],
 *   schedules: Schedules, moreJobs: number, pairings: Pairing[]}} Health
 */

/**
 * @typedef {{context: Context, folded: FoldedMessage[], advice: Advice, compare: Comparison, save: object, cost: Spending,
 *   changes: Changes, change: {files: FileDiff[], others: number}, undo: {undo: Change, notes: string[]},
 *   grants: {grants: Grant[], zone: string}, revoke: object, schedules: Schedules, "job-save": Job, "job-run": object,
 *   "job-remove": object, "job-runs": Run[], running: Work[], "running-stop": boolean, health: Health,
 *   pair: object}} PanelRoutes
 */

export {};
