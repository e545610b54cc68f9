package webhook

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/chela-agent/chela/internal/config"
)

// FuzzOrders checks that a body is refused in words, or gives turns in which the caller's choices do not pass for the owner's.
func FuzzOrders(f *testing.F) {
	settings := config.Webhooks{MaxBodyBytes: 1 << 10, Mappings: []config.WebhookMapping{
		{MatchPath: "mail", ForEach: "items", Message: "{{items[0].text}}", To: "{{chat}}", Model: "{{model}}"},
	}}
	f.Add(`{"message": "Hi", "text": "Hi", "to": "1", "byOwner": {"chat": true}, "items": [{"text": "a"}, {"text": 2}]}`)
	f.Fuzz(func(t *testing.T, body string) {
		var payload any
		if decode([]byte(body), &payload) != nil {
			return
		}
		for _, path := range []string{wakeAction, agentAction, "mail"} {
			orders, err := readOrders(settings, Request{Path: path, Body: []byte(body)}, payload, time.Time{})
			if _, refused := errors.AsType[*Refusal](err); refused {
				continue
			}
			if err != nil {
				t.Fatalf("%s: %v is no refusal", path, err)
			}
			for _, o := range orders {
				if strings.TrimSpace(o.Message) == "" || o.byOwner.chat || o.byOwner.model {
					t.Errorf("%s gave %+v", path, o)
				}
			}
		}
	})
}
