// Package report makes the values that the command line, the chat commands and the dashboard show: what a model
// is sent and what that costs, and the state of sessions, skills, jobs and guards. Each value has a JSON form and a text.
package report
