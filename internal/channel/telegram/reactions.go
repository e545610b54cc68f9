package telegram

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-telegram/bot/models"

	"github.com/chela-agent/chela/internal/base/recent"
	"github.com/chela-agent/chela/internal/channel"
)

// A history has the latest messages that were sent and received. Telegram tells of a reaction
// only its message's id, and a bot cannot ask who wrote that, what it says or in which topic it is.
type history struct{ messages recent.Map[knownMessage] }

type knownMessage struct {
	thread string
	own    bool
	text   string // only of the bot's own
}

func historyKey(chat int64, message int) string { return formatID(chat) + " " + strconv.Itoa(message) }

func (h *history) add(m *models.Message, own bool) {
	known := knownMessage{thread: chatOf(m).Thread, own: own}
	if own {
		known.text = newRichText(m).markdown(nil)
	}
	h.messages.Put(historyKey(m.Chat.ID, m.ID), known)
}

// A recorder adds to a history each message that Telegram returns to a call which sent or edited it.
type recorder struct {
	next    http.RoundTripper
	history *history
}

func (r recorder) RoundTrip(req *http.Request) (*http.Response, error) {
	res, err := r.next.RoundTrip(req)
	method := path.Base(req.URL.Path)
	writes := req.Method == http.MethodPost && (strings.HasPrefix(method, "send") || strings.HasPrefix(method, "edit"))
	if err != nil || !writes || res.StatusCode != http.StatusOK {
		return res, err
	}
	defer res.Body.Close()
	body, err := io.ReadAll(res.Body)
	if err != nil {
		return nil, err
	}
	var answer struct {
		Message *models.Message `json:"result"`
	}
	if json.Unmarshal(body, &answer) == nil && answer.Message != nil { // Some calls return only true.
		r.history.add(answer.Message, true)
	}
	res.Body = io.NopCloser(bytes.NewReader(body))
	return res, nil
}

// A reactionChange is the update message_reaction: all of one person's emoji on a message, before and after.
type reactionChange struct {
	Chat      models.Chat  `json:"chat"`
	MessageID int          `json:"message_id"`
	User      *models.User `json:"user"` // nil for an anonymous admin
	Date      int64        `json:"date"`
	Old       []emoji      `json:"old_reaction"`
	New       []emoji      `json:"new_reaction"`
}

type emoji struct {
	Emoji    string `json:"emoji"`
	CustomID string `json:"custom_emoji_id"`
}

// inbound translates the emoji that were added, unless there are none, or their forum's topic is unknown.
func (c reactionChange) inbound(h *history) (in channel.Inbound, ok bool) {
	m := &models.Message{Chat: c.Chat, From: c.User}
	in = channel.Inbound{Chat: chatOf(m), ID: strconv.Itoa(c.MessageID), At: time.Unix(c.Date, 0).UTC()}
	in.Sender, ok = senderOf(m)
	var added []string
	for _, e := range c.New {
		if !slices.Contains(c.Old, e) {
			added = append(added, cmp.Or(e.Emoji, "a custom emoji"))
		}
	}
	in.Reaction = strings.Join(added, " ")
	target, known := h.messages.Get(historyKey(c.Chat.ID, c.MessageID))
	in.Chat.Thread, in.Quote, in.OwnQuote = target.thread, target.text, target.own
	in.Addressed = target.own || !known && in.Chat.Kind == channel.Direct // There people seldom react to their own.
	return in, ok && len(added) > 0 && (known || !c.Chat.IsForum)
}
