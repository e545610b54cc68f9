package dashboard

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/guard/policy"
	"github.com/chela-agent/chela/internal/store"
)

const listedChats = 500

// An agentOverview lists the agents, and the conversations whose next request can be shown.
type agentOverview struct {
	Agents []string   `json:"agents"` // the default first
	Chats  []chatView `json:"chats"`  // latest first
}

// A chatPath names a conversation in the page's address. It is a key, for whichever conversation that leads to now. After the key
// may come "session" and a session id, for the one that has that name now, or "id" and the number of one conversation.
type chatPath []string

// A chatView describes a conversation.
type chatView struct {
	ID      int64         `json:"id"` // It is zero until something is stored.
	Path    chatPath      `json:"path"`
	Address agent.Address `json:"address"`
	Title   string        `json:"title"`
	Updated time.Time     `json:"updated,omitzero"`
	Shared  bool          `json:"shared"`
	// Current says that Address leads to this conversation, and not to a later one or to one for another audience.
	Current bool `json:"current"`
	// Earlier says that /new has put another in its place.
	Earlier bool `json:"earlier"`
	// Automatic says that it is a job's or a sub-agent's.
	Automatic bool `json:"automatic"`
	Unread    bool `json:"unread"`
	// Extent is [store.Chat.Extent]. The page sends it back to mark the conversation as read that far.
	Extent int64 `json:"extent"`
	Busy   bool  `json:"busy"`
}

// An overviewQuery is Brief if it asks for the agents alone, which is all that the page needs to start.
type overviewQuery struct {
	Brief bool `json:"brief"`
}

// showOverview lists every agent's conversations.
func showOverview(ctx context.Context, rt *agent.Runtime, q overviewQuery) (agentOverview, error) {
	first, err := rt.Config.Agents.Get("")
	if err != nil {
		return agentOverview{}, err
	}
	others := slices.DeleteFunc(rt.Config.Agents.IDs(), func(id string) bool { return id == first.ID })
	overview := agentOverview{Agents: append([]string{first.ID}, others...), Chats: []chatView{}}
	if q.Brief {
		return overview, nil
	}
	chats, err := listChats(ctx, rt, "", listedChats)
	overview.Chats = slices.DeleteFunc(chats, func(c chatView) bool { return c.Earlier })
	return overview, err
}

// A chatsQuery asks for an agent's latest conversations. Limit applies separately to the automatic ones and to the others.
type chatsQuery struct {
	Agent string `json:"agent"`
	Limit int    `json:"limit"`
}

// showChats lists conversations, the latest first.
func showChats(ctx context.Context, rt *agent.Runtime, q chatsQuery) ([]chatView, error) {
	return listChats(ctx, rt, policy.KeyPrefix(q.Agent), max(q.Limit, 1))
}

func listChats(ctx context.Context, rt *agent.Runtime, prefix string, limit int) ([]chatView, error) {
	all := rt.Store.Chats()
	stored, err := all.Latest(ctx, prefix, limit)
	if err != nil {
		return nil, err
	}
	busy, err := all.Busy(ctx)
	chats := make([]chatView, len(stored))
	for i, c := range stored {
		chats[i] = describeChat(rt, c)
		chats[i].Busy = !c.Replaced && slices.Contains(busy, c.Key)
	}
	return chats, err
}

func describeChat(rt *agent.Runtime, c store.Chat) chatView {
	key, _ := policy.ParseKey(c.Key, "") // A stored key is well formed.
	chat := chatView{
		ID: c.ID, Address: agent.Address{Agent: key.Agent, Key: c.Key}, Title: titleOf(key, c),
		Updated: c.Updated.In(zoneOf(rt, key.Agent)), Extent: c.Extent,
		Shared: c.Shared, Earlier: c.Replaced, Automatic: key.Kind == policy.Subagent || key.IsJob(),
	}
	chat.Current = !c.Replaced && key.Kind != policy.Subagent && policy.NewAudience(rt.Config, key, "").Shared == c.Shared
	chat.Unread = c.Unread && !chat.Automatic && !c.Replaced
	switch {
	case !chat.Current:
		chat.Path, chat.Address.SessionID = chatPath{c.Key, "id", strconv.FormatInt(c.ID, 10)}, c.SessionID
	case c.Named && !key.Names(c.SessionID):
		chat.Path, chat.Address.SessionID = chatPath{c.Key, "session", c.SessionID}, c.SessionID
	default:
		chat.Path = chatPath{c.Key}
	}
	return chat
}

var errNoChat = errors.New("there is no such conversation; it may have been deleted")

// findChat returns the conversation that a path names. For a key that has none yet, it returns an empty one.
func findChat(ctx context.Context, rt *agent.Runtime, path chatPath) (chatView, error) {
	if len(path) != 1 && len(path) != 3 {
		return chatView{}, errNoChat
	}
	key, err := rt.Key(ctx, agent.Address{Key: path[0]})
	if err != nil {
		return chatView{}, err
	}
	path = slices.Concat(chatPath{key.String()}, path[1:])
	byID := len(path) == 3 && path[1] == "id"
	var stored []store.Chat
	all := rt.Store.Chats()
	if byID {
		id, _ := strconv.ParseInt(path[2], 10, 64) // Zero is no conversation's.
		stored, err = all.WithIDs(ctx, id)
	} else {
		stored, err = all.WithKey(ctx, path[0], listedChats)
	}
	if err != nil {
		return chatView{}, err
	}
	for _, c := range stored {
		chat := describeChat(rt, c)
		if c.Key == path[0] && (byID || key.Kind == policy.Subagent || slices.Equal(chat.Path, path)) {
			return chat, nil
		}
	}
	if len(path) > 1 {
		return chatView{}, errNoChat
	}
	if _, err := rt.Config.Agents.Get(key.Agent); err != nil {
		return chatView{}, err
	}
	return describeChat(rt, store.Chat{Key: path[0], Shared: policy.NewAudience(rt.Config, key, "").Shared}), nil
}
