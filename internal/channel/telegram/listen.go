package telegram

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"strconv"
	"time"

	"github.com/go-telegram/bot/models"

	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/channel/adapter"
)

const (
	pollWait = 30 * time.Second
	// pollGrace is how much later than pollWait a silent connection counts as lost.
	pollGrace = 15 * time.Second
)

// Listen polls by itself, since the library confirms an update as soon as it has
// handed it over, whatever becomes of it.
func (b *bot) Listen(ctx context.Context, report func(error), receive func(context.Context, channel.Inbound) error) error {
	p := poller{bot: b, receive: receive}
	return adapter.KeepConnected(ctx, b.log, report, func(ctx context.Context, ready func()) error {
		return b.classify(p.run(ctx, ready))
	})
}

type poller struct {
	*bot
	receive func(context.Context, channel.Inbound) error
	// offset confirms the updates before it. Once Telegram has it, it goes back to
	// 0: after a quiet week, ids start again from a random number.
	offset int64
}

// An update is one item of a poll's answer. Its message is decoded separately, so that an unreadable one holds up no other.
type update struct {
	ID       int64           `json:"update_id"`
	Message  json.RawMessage `json:"message"`
	Edit     json.RawMessage `json:"edited_message"`
	Reaction json.RawMessage `json:"message_reaction"`
	Press    json.RawMessage `json:"callback_query"`
}

// run polls until something fails. The first poll does not wait, and so shows at
// once whether polling is possible.
func (p *poller) run(ctx context.Context, ready func()) error {
	me, err := p.api.GetMe(ctx)
	if err != nil {
		return err
	}
	for wait := time.Duration(0); ; wait = pollWait {
		updates, err := p.poll(ctx, wait)
		if err != nil {
			return err
		}
		if wait == 0 {
			ready()
		}
		p.offset = 0
		for _, u := range updates {
			if err := p.deliver(ctx, me, u); err != nil {
				return fmt.Errorf("storing a message: %w", err)
			}
			p.offset = u.ID + 1
		}
	}
}

func (p *poller) poll(ctx context.Context, wait time.Duration) ([]update, error) {
	ctx, cancel := context.WithTimeout(ctx, wait+pollGrace)
	defer cancel()
	query := url.Values{
		"offset":          {strconv.FormatInt(p.offset, 10)},
		"timeout":         {strconv.Itoa(int(wait.Seconds()))},
		"allowed_updates": {`["message","edited_message","message_reaction","callback_query"]`},
	}
	var body bytes.Buffer
	if err := p.client.get(ctx, p.methodsURL+"getUpdates?"+query.Encode(), &body); err != nil {
		return nil, err
	}
	var answer struct {
		OK     bool     `json:"ok"`
		Result []update `json:"result"`
	}
	if err := json.Unmarshal(body.Bytes(), &answer); err != nil || !answer.OK {
		return nil, &channel.Error{Message: "the answer to a poll is not Telegram's; check apiRoot and any proxy"}
	}
	return answer.Result, nil
}

func (p *poller) deliver(ctx context.Context, me *models.User, u update) error {
	if u.Press != nil {
		return p.deliverPress(ctx, u)
	}
	in, ok, err := p.translate(me, u)
	if err != nil {
		p.log.Warn("skipped an unreadable message", "update", u.ID, "cause", err)
		return nil
	}
	if !ok {
		return nil
	}
	in.Chat.Account = p.account
	return p.receive(ctx, in)
}

// translate reports whether an update is a person's message, edit or reaction, and returns that.
func (p *poller) translate(me *models.User, u update) (in channel.Inbound, ok bool, err error) {
	var m models.Message
	switch {
	case u.Reaction != nil:
		var change reactionChange
		err = json.Unmarshal(u.Reaction, &change)
		in, ok = change.inbound(p.history)
	case u.Edit != nil:
		err = json.Unmarshal(u.Edit, &m)
		in, ok = inbound(&m, me)
		in.Edited = time.Unix(int64(m.EditDate), 0).UTC()
		ok = ok && m.Location == nil // A live location is edited every few seconds.
	case u.Message != nil:
		err = json.Unmarshal(u.Message, &m)
		if m.MigrateToChatID != 0 {
			p.warnOfMigration(formatID(m.Chat.ID), formatID(m.MigrateToChatID))
		}
		p.history.add(&m, false)
		in, ok = inbound(&m, me)
	}
	return in, ok, err
}

func (b *bot) warnOfMigration(from, to string) {
	b.log.Warn("a group became a supergroup; put its new id in the config", "old", from, "new", to)
}
