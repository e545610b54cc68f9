package report

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/chela-agent/chela/internal/store"
)

// tableContents says what an owner loses with a table's rows.
var tableContents = map[string]string{
	"conversations": "conversations' names and settings",
	"heads":         "summaries of long conversations",
	"calls":         "records of usage and cost",
	"audit":         "the audit record",
	"inbox":         "messages that waited for an answer",
	"outbox":        "replies that waited to be sent",
	"memos":         "small facts, such as the time of the next heartbeat",
	"cron_jobs":     "scheduled jobs and reminders, so look at `chela cron list --all`",
	"cron_runs":     "the history of jobs",
	"notices":       "notices for the owner",
	"packed_blobs":  "the files and pictures of the backup that this was",
}

// RepairText says what a repair saved and what it could not.
func RepairText(r store.Repaired) string {
	if r.Kept == "" {
		return "The database is sound, and was left as it is.\n"
	}
	var out strings.Builder
	fmt.Fprintf(&out, "Saved %d rows in a new database.\n", r.Rows)
	var losses []string
	for _, gap := range r.Gaps {
		losses = append(losses, fmt.Sprintf("Lost: %s%d of the messages in %s. Its transcript marks the place.",
			pick(r.GapsAreExact, "", "about "), gap.Messages, gap.Key))
	}
	if !r.GapsAreExact {
		losses = append(losses, "Perhaps lost: the latest messages of any conversation.")
	}
	for _, table := range r.Incomplete {
		if table != "entries" {
			losses = append(losses, "Perhaps lost in part: "+cmp.Or(tableContents[table], "the bookkeeping in "+table)+".")
		}
	}
	if len(losses) == 0 {
		losses = append(losses, "Nothing was lost.")
	}
	for _, key := range r.Recovered {
		losses = append(losses, fmt.Sprintf("A transcript lost its name, and is now the private session %s.", key))
	}
	fmt.Fprintf(&out, "%s\nThe damaged file is now %s. chela neither reads nor erases it; delete it once you miss nothing.\n",
		strings.Join(losses, "\n"), r.Kept)
	return out.String()
}
