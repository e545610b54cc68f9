package openclaw

import (
	"context"
	"encoding/json"
	"fmt"
)

// none is the place of no event.
const none = -1

// A branch is the line through a transcript's tree of events that ends at the
// latest. Events off it were taken back, by an edit or a retry. They are known
// by their place in the transcript.
type branch struct {
	on      []bool
	places  map[string]int // by id
	damaged int            // records that are not JSON objects
	// version changes when the conversation does, and not when OpenClaw moves it to another file or form.
	version string
}

// A link is where an event hangs in the tree.
type link struct {
	Type string `json:"type"`
	ID   string `json:"id"`
	// ParentID is null for a root, and absent in the oldest, linear, transcripts.
	ParentID   json.RawMessage `json:"parentId"`
	TargetID   json.RawMessage `json:"targetId"` // of a "leaf" event, which moves the end of the branch
	AppendMode string          `json:"appendMode"`
}

// findBranch keeps a few words for each event, and none of their text.
func findBranch(ctx context.Context, read records) (branch, error) {
	b := branch{places: map[string]int{}}
	var parents []int
	aside, leaf, leafID := map[int]bool{}, none, ""
	err := read(ctx, func(record []byte) error {
		place := len(parents)
		parents = append(parents, none)
		var l link
		if json.Unmarshal(record, &l) != nil || l.Type == "" {
			b.damaged++
			return nil
		} else if l.Type == "session" {
			return nil
		}
		if l.Type == "leaf" {
			l.ParentID, l.AppendMode = l.TargetID, ""
		}
		// Where the parent is lost, the event follows the one before.
		var parentID string
		_ = json.Unmarshal(l.ParentID, &parentID)
		if parent, known := b.places[parentID]; known && !aside[parent] {
			parents[place] = parent
		} else if string(l.ParentID) != "null" {
			parents[place] = leaf
		}
		if l.ID != "" {
			b.places[l.ID] = place
		}
		if l.AppendMode == "side" {
			aside[place] = true
		} else {
			leaf, leafID = place, l.ID
		}
		return nil
	})
	b.on = make([]bool, len(parents))
	length := 0
	for place := leaf; place != none; place = parents[place] {
		b.on[place] = true
		length++
	}
	b.version = fmt.Sprintf("%d %.64s", length, leafID)
	return b, err
}

// walk passes the branch's records to use, in order.
func (b branch) walk(ctx context.Context, read records, use func(place int, record []byte) error) error {
	place := none
	return read(ctx, func(record []byte) error {
		if place++; place < len(b.on) && b.on[place] {
			return use(place, record)
		}
		return nil
	})
}
