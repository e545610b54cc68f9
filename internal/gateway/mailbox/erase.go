// Package mailbox has the stored forms of what the gateway owes, and writes them together with the jobs that work them.
package mailbox

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/store"
)

// ErasedWith is the rule for [store.ErasureRules.Delivery]. It spares the other threads of the conversation's chat,
// which share its lanes. It also spares a job's reply, whose run is not over until that is delivered.
func ErasedWith(key string, body []byte) (erase bool, notices []string) {
	_, thread, _ := strings.Cut(key, ":thread:")
	_, topic, _ := strings.Cut(key, ":topic:")
	var d struct {
		Chat    channel.Chat `json:"chat"`
		Run     *store.RunID `json:"run"`
		Notices []string     `json:"notices"`
	}
	_ = json.Unmarshal(body, &d) // A row that cannot be read is in no thread.
	return d.Run == nil && strings.EqualFold(d.Chat.Thread, cmp.Or(thread, topic)), d.Notices
}
