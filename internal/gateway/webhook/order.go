package webhook

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"strings"
	"time"

	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/gateway/cron"
	"github.com/chela-agent/chela/internal/gateway/mailbox"
)

const (
	wakeAction  = "wake"
	agentAction = "agent"
	persistent  = "persistent"

	// maxGrowth is how many times the limit on a body the messages that a mapping makes of it may be, in all.
	maxGrowth = 4
)

// An order asks for one turn. Its JSON form is the body of /hooks/agent.
type order struct {
	Message        string  `json:"message"`
	Name           string  `json:"name"`
	AgentID        string  `json:"agentId"`
	SessionKey     string  `json:"sessionKey"`
	SessionMode    string  `json:"sessionMode"`
	Deliver        *bool   `json:"deliver"`
	Channel        string  `json:"channel"`
	To             string  `json:"to"`
	AccountID      string  `json:"accountId"`
	Model          string  `json:"model"`
	Thinking       string  `json:"thinking"`
	TimeoutSeconds float64 `json:"timeoutSeconds"`
	Wait           bool    `json:"waitForCompletion"`

	wakes   bool
	mapping string // It is "" for the two fixed endpoints.
	byOwner byOwner
}

// byOwner says which of an order's choices the config made. The rest are the caller's, and are checked.
type byOwner struct{ session, chat, model, timeout bool }

func (o order) delivery() cron.Delivery {
	if o.Deliver != nil && !*o.Deliver {
		return cron.Delivery{Mode: cron.None}
	}
	return cron.Delivery{Channel: o.Channel, To: strings.TrimSpace(o.To), AccountID: o.AccountID}
}

// readOrders returns the turns that a request asks for, whose decoded body is payload.
func readOrders(settings config.Webhooks, r Request, payload any, now time.Time) ([]order, error) {
	switch r.Path {
	case wakeAction:
		o, err := readWake(r.Body)
		return []order{o}, err
	case agentAction:
		o, err := readAgent(r.Body)
		return []order{o}, err
	}
	source, _ := follow(payload, "source").(string)
	for i, m := range settings.Mappings {
		if cmp.Or(strings.Trim(m.MatchPath, "/ "), r.Path) == r.Path && cmp.Or(m.MatchSource, source) == source {
			return applyMapping(settings, i, scope{path: r.Path, header: r.Header, query: r.Query, payload: payload, now: now})
		}
	}
	return nil, refuse(http.StatusNotFound, "nothing in hooks.mappings matches this request to %.80q", r.Path)
}

func readWake(body []byte) (order, error) {
	var in struct{ Text, Mode, AgentID, SessionKey string }
	err := decode(body, &in)
	switch {
	case err != nil:
	case strings.TrimSpace(in.Text) == "":
		err = invalid("text is missing")
	case in.Mode != "" && in.Mode != "now" && in.Mode != "next-heartbeat":
		err = invalid("mode is %.40q; expected now or next-heartbeat", in.Mode)
	case in.SessionKey != "":
		err = invalid("a wake cannot enter a conversation; leave sessionKey out")
	}
	return order{Message: in.Text, AgentID: in.AgentID, wakes: true}, err
}

func readAgent(body []byte) (o order, err error) {
	err = decode(body, &o)
	switch {
	case err != nil:
	case strings.TrimSpace(o.Message) == "":
		err = invalid("message is missing")
	case o.SessionMode != "" && o.SessionMode != "isolated" && o.SessionMode != persistent:
		err = invalid("sessionMode is %.40q; expected isolated or persistent", o.SessionMode)
	case o.SessionMode == persistent && o.SessionKey == "":
		err = invalid("a persistent session needs a sessionKey")
	case o.Wait:
		err = invalid("waitForCompletion is not supported; leave it out")
	}
	return o, err
}

func decode(body []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.UseNumber()
	err := decoder.Decode(into)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return invalid("%s cannot be a JSON %s", cmp.Or(mismatch.Field, "the body"), mismatch.Value)
	}
	if err != nil || !json.Valid(body) {
		return invalid("the body is not JSON")
	}
	return nil
}

func applyMapping(settings config.Webhooks, index int, whole scope) ([]order, error) {
	m, id := settings.Mappings[index], settings.MappingID(index)
	if err := checkMapping(settings, index); err != nil {
		return nil, refuse(http.StatusNotImplemented, "the mapping %q %v", id, err)
	}
	scopes, err := split(whole, m.ForEach)
	if err != nil {
		return nil, err
	}
	var orders []order
	size := 0
	for _, s := range scopes {
		o := order{
			Message: s.render(messageTemplate(m)), Name: cmp.Or(s.render(m.Name), id), AgentID: m.AgentID,
			SessionKey: s.render(m.SessionKey), SessionMode: m.SessionMode,
			Deliver: m.Deliver, Channel: m.Channel, To: s.render(m.To),
			Model: s.render(m.Model), Thinking: s.render(m.Thinking), TimeoutSeconds: float64(m.TimeoutSeconds),
			wakes: m.Action == wakeAction, mapping: id,
			byOwner: byOwner{session: !isTemplate(m.SessionKey), chat: !isTemplate(m.To), model: !isTemplate(m.Model), timeout: true},
		}
		size += len(o.Message)
		switch {
		case strings.TrimSpace(o.Message) == "":
			return nil, invalid("the mapping %q makes an empty message of this body", id)
		case m.SessionKey != "" && strings.TrimSpace(o.SessionKey) == "":
			return nil, invalid("the mapping %q makes an empty session key of this body", id)
		case size/maxGrowth > settings.MaxBodyBytes:
			return nil, refuse(http.StatusRequestEntityTooLarge, "the mapping %q makes too much text of this body", id)
		}
		orders = append(orders, o)
	}
	return orders, nil
}

func messageTemplate(m config.WebhookMapping) string {
	if m.Action == wakeAction {
		return m.Text
	}
	return m.Message
}

// split returns a scope for each item of the body's list with a name, in which that list has the one item.
func split(whole scope, list string) ([]scope, error) {
	if list == "" {
		return []scope{whole}, nil
	}
	object, _ := whole.payload.(map[string]any)
	items, _ := object[list].([]any)
	if len(items) > mailbox.MaxWaiting {
		return nil, refuse(http.StatusRequestEntityTooLarge, "%s has over %d items; send them in parts", list, mailbox.MaxWaiting)
	}
	scopes := make([]scope, len(items))
	for i, item := range items {
		one := maps.Clone(object)
		one[list] = []any{item}
		scopes[i] = whole
		scopes[i].payload = one
	}
	return scopes, nil
}
