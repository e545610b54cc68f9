package openclaw

import (
	"context"
	"encoding/json"
	"fmt"
)

// none is the index of no event.
const none = -1

// A branch is the path through a transcript's tree of events that ends at the latest event.
// The events off it were taken back by an edit or a retry. An event is known by its index in the transcript.
type branch struct {
	on      []bool         // by index, whether the event is on the branch
	indexes map[string]int // by id
	damaged int            // records that are not JSON objects
	// version changes when the conversation does, and not when OpenClaw moves it to another file or form.
	version string
}

// A treeNode holds the fields that say where an event is in the tree.
type treeNode struct {
	Type string `json:"type"`
	ID   string `json:"id"`
	// ParentID is null for a root, and absent in the oldest, linear, transcripts.
	ParentID   json.RawMessage `json:"parentId"`
	TargetID   json.RawMessage `json:"targetId"` // of a "leaf" event, which moves the end of the branch
	AppendMode string          `json:"appendMode"`
}

// findBranch reads a transcript and returns its current branch. It keeps only the events' ids in memory, and none of their text.
func findBranch(ctx context.Context, read records) (branch, error) {
	b := branch{indexes: map[string]int{}}
	var parents []int
	onSideBranch, leaf, leafID := map[int]bool{}, none, ""
	err := read(ctx, func(record []byte) error {
		index := len(parents)
		parents = append(parents, none)
		var node treeNode
		if json.Unmarshal(record, &node) != nil || node.Type == "" {
			b.damaged++
			return nil
		}
		if node.Type == "session" {
			return nil
		}
		if node.Type == "leaf" {
			node.ParentID, node.AppendMode = node.TargetID, ""
		}
		// An event whose parent is lost follows the event before it.
		var parentID string
		_ = json.Unmarshal(node.ParentID, &parentID)
		if parent, known := b.indexes[parentID]; known && !onSideBranch[parent] {
			parents[index] = parent
		} else if string(node.ParentID) != "null" {
			parents[index] = leaf
		}
		if node.ID != "" {
			b.indexes[node.ID] = index
		}
		if node.AppendMode == "side" {
			onSideBranch[index] = true
		} else {
			leaf, leafID = index, node.ID
		}
		return nil
	})
	b.on = make([]bool, len(parents))
	length := 0
	for index := leaf; index != none; index = parents[index] {
		b.on[index] = true
		length++
	}
	b.version = fmt.Sprintf("%d %.64s", length, leafID)
	return b, err
}

// walk passes the branch's records to use, in order.
func (b branch) walk(ctx context.Context, read records, use func(index int, record []byte) error) error {
	index := none
	return read(ctx, func(record []byte) error {
		index++
		if index < len(b.on) && b.on[index] {
			return use(index, record)
		}
		return nil
	})
}
