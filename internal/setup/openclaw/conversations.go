package openclaw

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/chela-agent/chela/internal/guard/policy"
	"github.com/chela-agent/chela/internal/store"
)

const agentDatabase = "agent/openclaw-agent.sqlite"

func (im *importer) agents(ctx context.Context) {
	dir := filepath.Join(im.Dir, "agents")
	folders, err := os.ReadDir(dir)
	im.check(Conversation, dir, err)
	for _, folder := range folders {
		if info, err := os.Stat(filepath.Join(dir, folder.Name())); err != nil || info.IsDir() {
			im.agent(ctx, folder.Name(), filepath.Join(dir, folder.Name()))
		}
	}
}

func (im *importer) agent(ctx context.Context, id, dir string) {
	d := im.open(ctx, filepath.Join(dir, agentDatabase))
	defer d.close()
	im.credentials(ctx, d, "auth_profile_store", `(SELECT store_json FROM auth_profile_store)`)
	sources := im.findSources(ctx, dir, d)
	agent, agentErr := im.Config.Agents.Get(id)
	for i, s := range sources {
		if ctx.Err() != nil {
			return
		}
		im.Progress(id, i, len(sources))
		if agentErr != nil {
			s.err = skip(fmt.Sprintf("the config has no agent %.64q", id))
		}
		item := Item{Kind: Conversation, Name: cmp.Or(s.key, "agent "+id), SessionID: s.id}
		err := s.err
		if err == nil {
			err = im.conversation(ctx, agent, s, &item)
		}
		im.record(item, err)
	}
}

// destination returns the session that a source becomes in chela. A source whose key is lost may have
// been anybody's, so it becomes the local user's, and reaches no chat.
func (im *importer) destination(agent string, s source) (store.Session, error) {
	key, err := policy.ParseKey(s.key, agent)
	if s.key == "" {
		key, err = policy.LocalKey(agent, s.id)
	}
	rest := strings.TrimPrefix(key.String(), policy.KeyPrefix(agent))
	switch {
	case err != nil:
		return store.Session{}, err
	case key.Agent != agent:
		return store.Session{}, skip("its key is that of another agent")
	case key.Kind == policy.Subagent || strings.HasPrefix(rest, "cron:"):
		return store.Session{}, skip("it is a run of a sub-agent or a cron job, which nobody continues")
	case strings.HasPrefix(rest, "openai:") || strings.HasPrefix(rest, "openai-user:"):
		key, err = policy.LocalKey(agent, rest)
	case key.Kind == policy.Direct:
		key, err = im.directKey(key, rest, s.channel)
	}
	session := store.Session{Key: key.String(), SessionID: s.id, Shared: policy.NewAudience(im.Config, key, "").Shared, Named: !s.current}
	if key.Kind == policy.Local && (s.current || s.key == "") { // A local key always leads to the session id that is part of it.
		session.SessionID, session.Named = key.Peer, true
	}
	return session, err
}

// directKey returns the key of a direct chat as the gateway would make it. The gateway names the channel in the key of anyone but an owner.
func (im *importer) directKey(key policy.Key, rest, channel string) (policy.Key, error) {
	rest = strings.TrimPrefix(strings.Replace(":"+rest, ":dm:", ":direct:", 1), ":")
	key, err := policy.ParseKey(rest, key.Agent)
	if err != nil || key.Channel != "" || channel == "" {
		return key, err
	}
	key.Channel = channel
	if policy.NewAudience(im.Config, key, "").Shared {
		return policy.ParseKey(channel+":"+rest, key.Agent)
	}
	return key, nil
}
