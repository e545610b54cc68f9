package queue

import "github.com/chela-agent/chela/internal/guard/policy"

// KindOfLane returns the kind of the jobs for a lane of the inbox. Sub-agents have
// workers of their own, so that however many are at work, people are still answered.
func KindOfLane(lane string) Kind {
	if key, err := policy.ParseKey(lane, ""); err == nil && key.Kind == policy.Subagent {
		return Subagent
	}
	return Turn
}
