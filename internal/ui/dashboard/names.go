package dashboard

import (
	"context"
	"strings"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/gateway/schedule"
	"github.com/chela-agent/chela/internal/guard/policy"
	"github.com/chela-agent/chela/internal/store"
)

// placeName returns what the owner knows a conversation's key by: the name of its job, or its title in Chat.
// If that cannot be found, as after it was deleted, the name is the end of the key.
func placeName(ctx context.Context, s *agent.Session, key string) string {
	rt := s.Runtime
	if id, isJob := strings.CutPrefix(key, policy.JobKey(s.Agent.ID, "")); isJob {
		if job, err := schedule.AllJobs(s).Find(ctx, id); err == nil {
			return "Job: " + rt.Mask(job.Name)
		}
		return "Job: " + id
	}
	if chats, err := (store.Chats{Store: rt.Store}).WithKey(ctx, key, 1); err == nil && len(chats) > 0 {
		return rt.Mask(describeChat(rt, chats[0]).Title)
	}
	return strings.TrimPrefix(key, policy.KeyPrefix(s.Agent.ID))
}
