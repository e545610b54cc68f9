package grant

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/chela-agent/chela/internal/guard/policy"
	"github.com/chela-agent/chela/internal/store"
)

// A Holder says whose a grant is. With only Agent set, it is all of that agent's conversations.
type Holder = store.GrantHolder

// HolderOf returns the holder of the grants that are given in an agent's conversation.
func HolderOf(agentID, key, sessionID string) Holder {
	if job, isJob := strings.CutPrefix(key, policy.JobKey(agentID, "")); isJob {
		return Holder{Agent: agentID, Key: key, Job: job}
	}
	if key == policy.HeartbeatKey(agentID) {
		return Holder{Agent: agentID, Key: key}
	}
	return Holder{Agent: agentID, Key: key, SessionID: sessionID}
}

// A Record is a stored grant.
type Record struct {
	ID int64 `json:"id"`
	Grant
	Scope Scope `json:"scope"`
	Holder
	Granted  time.Time `json:"grantedAt"`
	LastUsed time.Time `json:"lastUsedAt,omitzero"`
}

// Add returns the change that gives grants to a holder. With the scope Always, all of the agent's conversations have them.
// An action is stored for once, whatever the scope. With the scope Once, the holder's next turn uses them up.
func Add(holder Holder, scope Scope, at time.Time, grants ...Grant) store.Change {
	var changes []store.Change
	for _, g := range grants {
		body, err := json.Marshal(g)
		if err != nil {
			return store.Fail(err)
		}
		row := store.GrantRow{GrantHolder: holder, Scope: string(scope), Body: string(body), At: at.UnixMilli()}
		switch {
		case g.Kind == Action:
			row.Scope = string(Once)
		case scope == Always:
			row.GrantHolder = Holder{Agent: holder.Agent}
		}
		changes = append(changes, store.AddGrant(row))
	}
	return store.All(changes...)
}

// All returns every agent's grants, oldest first.
func All(ctx context.Context, s *store.Store) ([]Record, error) {
	rows, err := s.Grants().All(ctx)
	return decode(rows), err
}

// Of returns the grants that count for a holder, oldest first.
func Of(ctx context.Context, s *store.Store, holder Holder) ([]Record, error) {
	rows, err := s.Grants().Of(ctx, holder)
	return decode(rows), err
}

// Uncovered returns, once each, the needs that none of the records covers.
func Uncovered(records []Record, needs []Grant) (missing []Grant) {
	for _, need := range needs {
		if !slices.ContainsFunc(records, func(r Record) bool { return r.Covers(need) }) && !slices.Contains(missing, need) {
			missing = append(missing, need)
		}
	}
	return missing
}

// decode keeps a row whose body cannot be read as a record that covers nothing, so that it can be seen and revoked.
func decode(rows []store.GrantRow) []Record {
	records := make([]Record, len(rows))
	for i, row := range rows {
		r := Record{ID: row.ID, Scope: Scope(row.Scope), Holder: row.GrantHolder, Granted: time.UnixMilli(row.At).UTC()}
		if json.Unmarshal([]byte(row.Body), &r.Grant) != nil {
			r.Grant = Grant{Target: "(a damaged grant, which allows nothing)"}
		}
		if row.Used != 0 {
			r.LastUsed = time.UnixMilli(row.Used).UTC()
		}
		records[i] = r
	}
	return records
}
