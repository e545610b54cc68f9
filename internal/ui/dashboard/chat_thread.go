package dashboard

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strconv"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/gateway/mailbox"
	"github.com/chela-agent/chela/internal/gateway/question"
	"github.com/chela-agent/chela/internal/store"
)

const entriesPerPage = 60

// A threadQuery asks for the part of a conversation that comes before an entry or, if that is zero, for its end.
type threadQuery struct {
	Path   chatPath `json:"path"`
	Before int64    `json:"before"`
}

// A threadPage is a part of a conversation, and how that conversation stands.
type threadPage struct {
	Chat  chatView     `json:"chat"`
	Items []threadItem `json:"items"`
	// First is the entry with which the items begin, or zero if nothing comes before them. Last is the conversation's latest entry.
	First int64 `json:"first"`
	Last  int64 `json:"last"`
	// EditableFrom is the first entry that the model is still sent.
	EditableFrom int64 `json:"editableFrom"`
	// Edits are the ranges of entries that the user has taken back.
	Edits []entryRange `json:"edits"`
	// Waiting has the page's messages that are not in the transcript yet.
	Waiting []threadItem `json:"waiting"`
}

// An entryRange is the entries from First to Last. ID is that of the annotation after which nothing belongs to it.
type entryRange struct {
	First int64  `json:"first"`
	Last  int64  `json:"last"`
	ID    string `json:"id"`
}

// showThread returns a part of a conversation, from what is stored alone.
func showThread(ctx context.Context, rt *agent.Runtime, q threadQuery) (threadPage, error) {
	chat, err := findChat(ctx, rt, q.Path)
	if err != nil {
		return threadPage{}, err
	}
	x, err := rt.Store.Chats().Excerpt(ctx, chat.ID, cmp.Or(q.Before, math.MaxInt64), entriesPerPage)
	if err != nil {
		return threadPage{}, err
	}
	asked, err := question.ListFrom(ctx, rt.Store, chat.Address.Key)
	if err != nil {
		return threadPage{}, err
	}
	t := threadPage{Chat: chat, Last: x.State.Last, EditableFrom: x.State.Start, Edits: []entryRange{}, Waiting: []threadItem{}}
	isEnd := chat.Current && q.Before == 0
	if !isEnd && len(x.Entries) > 0 {
		until := x.Entries[len(x.Entries)-1].At.UnixMilli()
		asked = slices.DeleteFunc(asked, func(q question.Question) bool { return q.At.UnixMilli() > until })
	}
	t.Items = withApprovals(itemsOf(x, rt.Mask), asked)
	if x.HasEarlier {
		t.First = x.Entries[0].Seq
	}
	for _, edit := range x.Edits {
		t.Edits = append(t.Edits, entryRange{First: edit.First, Last: edit.Seq, ID: annotationID(edit)})
	}
	if !chat.Earlier {
		t.Chat.Busy, t.Waiting = waitingIn(x, chat.Address)
	}
	zone := zoneOf(rt, chat.Address.Agent)
	for _, items := range [][]threadItem{t.Items, t.Waiting} {
		for i := range items {
			items[i].At = items[i].At.In(zone)
		}
	}
	return t, nil
}

// waitingIn reports whether a conversation has a turn under way or to come, and returns the page's messages that none has taken.
func waitingIn(x store.Excerpt, addr agent.Address) (busy bool, waiting []threadItem) {
	waiting = []threadItem{}
	for _, row := range x.Inbox {
		work, err := mailbox.DecodeWork(addr.Key, row)
		if err != nil || work.IsRecord() {
			continue
		}
		if work.FromPage && work.Continues == "" && row.ID > x.Taken && work.Address.SessionID == addr.SessionID {
			item := userItem(work.Message.Text, work.Message.Images)
			item.ID, item.At, item.Queued = "w"+strconv.FormatInt(row.ID, 10), row.At, busy
			waiting = append(waiting, item)
		}
		busy = true
	}
	return busy, waiting
}

// withApprovals puts each closed question after the last item from before its time.
func withApprovals(items []threadItem, asked []question.Question) []threadItem {
	for _, q := range asked {
		after := len(items)
		for after > 0 && items[after-1].At.UnixMilli() > q.At.UnixMilli() {
			after--
		}
		if q.State == question.Open || after == 0 {
			continue
		}
		item := threadItem{
			ID: "q" + q.ID, Kind: approvalItem, Seq: items[after-1].Seq, At: q.At, Name: q.Outcome(), Text: q.Request.String(),
		}
		items = slices.Insert(items, after, item)
	}
	return items
}

// An entryQuery names an entry of a conversation.
type entryQuery struct {
	ID  int64 `json:"id"`
	Seq int64 `json:"seq"`
}

// showEntry returns the whole text of an entry that an item has only the start of.
func showEntry(ctx context.Context, rt *agent.Runtime, q entryQuery) (string, error) {
	entry, err := rt.Store.Archive().Entry(ctx, q.ID, q.Seq)
	return entry.Text, err
}
