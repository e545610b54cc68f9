package window

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/chela-agent/chela/llm"
)

const savedVersion = 1

// savedWindow is the JSON form of a whole [Window].
type savedWindow struct {
	Version int          `json:"version"`
	Head    Head         `json:"head"`
	State   State        `json:"state"`
	Entries []savedEntry `json:"entries"`
}

// A savedEntry adds the fields that an [Entry]'s own JSON form leaves to a database's columns.
type savedEntry struct {
	Seq  int64     `json:"seq"`
	At   time.Time `json:"at"`
	Role llm.Role  `json:"role"`
	Text string    `json:"text"`
	Stub string    `json:"stub,omitempty"`
	Entry
}

// MarshalJSON saves the whole conversation, so that another process can go on with a warm cache.
func (w Window) MarshalJSON() ([]byte, error) {
	saved := savedWindow{Version: savedVersion, Head: w.Head, State: w.State, Entries: make([]savedEntry, len(w.Entries))}
	for i, e := range w.Entries {
		saved.Entries[i] = savedEntry{e.Seq, e.At, e.Role, e.Text, e.Stub, e}
	}
	return json.Marshal(saved)
}

// UnmarshalJSON restores what [Window.MarshalJSON] saved.
func (w *Window) UnmarshalJSON(data []byte) error {
	if string(data) == "null" {
		return nil
	}
	var saved savedWindow
	if err := json.Unmarshal(data, &saved); err != nil {
		return err
	}
	if saved.Version != savedVersion {
		return fmt.Errorf("the saved window has version %d, and this package reads version %d", saved.Version, savedVersion)
	}
	*w = Window{Head: saved.Head, State: saved.State}
	for _, s := range saved.Entries {
		e := s.Entry
		e.Seq, e.At, e.Role, e.Text, e.Stub = s.Seq, s.At, s.Role, s.Text, s.Stub
		w.Entries = append(w.Entries, e)
	}
	return nil
}
