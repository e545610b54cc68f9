package discord

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/bwmarrin/discordgo"

	"github.com/chela-agent/chela/internal/base/timespan"
	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/channel/adapter"
)

// Discord keeps no events for a bot that has no session. So each new session reads what was written after each chat's bookmark.
// A bookmark may be behind, since the gateway knows a message that comes twice. It is never ahead of what was stored.

const (
	// catchUpAge is within the time for which the gateway knows a repeat.
	catchUpAge = 6 * 24 * time.Hour
	// catchUpPages bounds what is read of one chat. The newest messages are taken.
	catchUpPages = 5
	pageSize     = 100
	maxBookmarks = 500
	saveInterval = 10 * time.Second
)

// A bookmark is the latest message that was dealt with in a channel, a thread or a DM. Its JSON form is stored.
type bookmark struct {
	Message uint64 `json:"message,string"`
	Direct  bool   `json:"direct,omitempty"`
}

// bookmarks are those of one account, by channel.
type bookmarks struct {
	memo  channel.Memo // nil if nothing is kept
	marks map[string]bookmark
	// newest is the latest of them when the session began. A channel without one was silent until then.
	newest uint64
	saved  time.Time
	dirty  bool
}

// UseMemo makes the bot a [channel.MemoUser].
func (b *bot) UseMemo(memo channel.Memo) { b.memo = memo }

// snowflake returns an id as a number, which rises with time, or 0.
func snowflake(id string) uint64 {
	n, _ := strconv.ParseUint(id, 10, 64)
	return n
}

// begin readies the bookmarks for a new session.
func (b *bookmarks) begin(ctx context.Context) error {
	if b.marks == nil && b.memo != nil {
		if err := b.memo.Load(ctx, &b.marks); err != nil {
			return err
		}
	}
	if b.marks == nil {
		b.marks = map[string]bookmark{}
	}
	for _, mark := range b.marks {
		b.newest = max(b.newest, mark.Message)
	}
	return nil
}

// advance moves a channel's bookmark to a message. A new bookmark is saved at once, and others at intervals.
func (b *bookmarks) advance(ctx context.Context, m message) {
	mark, known := b.marks[m.ChannelID]
	if b.marks == nil || snowflake(m.ID) <= mark.Message {
		return
	}
	b.marks[m.ChannelID], b.dirty = bookmark{Message: snowflake(m.ID), Direct: m.GuildID == ""}, true
	if len(b.marks) > maxBookmarks {
		byAge := func(x, y string) int { return cmp.Compare(b.marks[x].Message, b.marks[y].Message) }
		delete(b.marks, slices.MinFunc(slices.Collect(maps.Keys(b.marks)), byAge))
	}
	if !known || time.Since(b.saved) > saveInterval {
		b.save(ctx)
	}
}

// save leaves a failure for the next call to mend. The gateway reports a database that cannot be written.
func (b *bookmarks) save(ctx context.Context) {
	if b.dirty && b.memo != nil && b.memo.Save(ctx, b.marks) == nil {
		b.dirty, b.saved = false, time.Now()
	}
}

// catchUpDirect reads the DMs that have a bookmark. Discord gives a bot no list of the others.
func (l *listener) catchUpDirect(ctx context.Context) error {
	if err := l.bookmarks.begin(ctx); err != nil {
		return err
	}
	for _, id := range slices.Sorted(maps.Keys(l.bookmarks.marks)) {
		if mark := l.bookmarks.marks[id]; mark.Direct {
			if err := l.catchUp(ctx, id, "", mark.Message); err != nil {
				return err
			}
		}
	}
	return nil
}

// catchUpGuild reads those of a guild's channels and threads whose last message is new.
func (l *listener) catchUpGuild(ctx context.Context, g guild) error {
	for _, room := range slices.Concat(g.Channels, g.Threads) {
		after := cmp.Or(l.bookmarks.marks[room.ID].Message, l.bookmarks.newest)
		if after > 0 && snowflake(room.LastMessageID) > after {
			if err := l.catchUp(ctx, room.ID, g.ID, after); err != nil {
				return err
			}
		}
	}
	return nil
}

// catchUp passes on a channel's messages after an id, oldest first. A channel that the bot may not read is skipped.
func (l *listener) catchUp(ctx context.Context, channelID, guildID string, after uint64) error {
	missed, err := l.missed(ctx, channelID, after)
	if isRefusal(err) {
		l.log.Debug("cannot catch up on a channel", "chat", channelID, "cause", err)
		return nil
	}
	if err != nil {
		return err
	}
	for i, m := range missed {
		m.GuildID, m.followed = guildID, i < len(missed)-1
		if guildID != "" && m.isFromPerson() {
			m.Member, err = l.member(ctx, guildID, m.Author.ID)
			if err != nil && !isRefusal(err) { // One who has left has no roles.
				return err
			}
		}
		if err := l.deliverNew(ctx, m); err != nil {
			return err
		}
	}
	return nil
}

// isRefusal reports whether Discord turned a request down for good, though it takes the token.
func isRefusal(err error) bool {
	return err != nil && adapter.Failure(err).Permanent && !adapter.Failure(err).Unauthorized
}

// missed returns the recent messages after an id, oldest first.
func (l *listener) missed(ctx context.Context, channelID string, after uint64) (missed []message, err error) {
	isOld := func(m message) bool { return snowflake(m.ID) <= after || time.Since(m.Timestamp) > catchUpAge }
	query := url.Values{"limit": {strconv.Itoa(pageSize)}}
	for range catchUpPages {
		page, err := l.messages(ctx, channelID, query)
		if err != nil {
			return nil, err
		}
		page = slices.DeleteFunc(page, isOld)
		missed = append(missed, page...)
		if len(page) < pageSize {
			break
		}
		query.Set("before", page[len(page)-1].ID)
	}
	slices.Reverse(missed)
	return missed, nil
}

// messages returns those of a channel that a query picks, newest first.
func (b *bot) messages(ctx context.Context, channelID string, query url.Values) (found []message, err error) {
	err = b.getJSON(ctx, discordgo.EndpointChannelMessages(channelID), query, &found)
	return found, err
}

// member returns what an event would say of a message's author, and a list of messages does not. Access can depend on the roles.
func (b *bot) member(ctx context.Context, guildID, userID string) (member, error) {
	return b.members.Get(guildID+" "+userID, func() (m member, err error) {
		err = b.getJSON(ctx, discordgo.EndpointGuildMember(guildID, userID), nil, &m)
		return m, err
	})
}

// getJSON reads an endpoint into chela's own types. It waits out a few rate limits.
func (b *bot) getJSON(ctx context.Context, endpoint string, query url.Values, into any) error {
	const attempts = 3
	for attempt := 1; ; attempt++ {
		body, err := b.rest.RequestWithBucketID(http.MethodGet, endpoint+"?"+query.Encode(), nil, endpoint, discordgo.WithContext(ctx))
		if err == nil && json.Unmarshal(body, into) != nil {
			return adapter.Permanent("Discord's answer cannot be read")
		}
		if err == nil {
			return nil
		}
		failure := adapter.Failure(classify(err))
		if failure.RetryAfter == 0 || attempt == attempts || !timespan.Wait(ctx, failure.RetryAfter) {
			return failure
		}
	}
}
