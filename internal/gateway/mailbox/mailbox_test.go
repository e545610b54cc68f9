package mailbox_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/chela-agent/chela/internal/gateway/mailbox"
	"github.com/chela-agent/chela/internal/store"
)

func TestARowOfALaterVersionIsRefused(t *testing.T) {
	for version, readable := range map[string]bool{``: true, `"version":1,`: true, `"version":2,`: false} {
		row := store.Item{Body: []byte(`{` + version + `"address":{"key":"lane"},"chat":{"id":"1"}}`)}
		_, workErr := mailbox.DecodeWork("lane", row)
		_, deliveryErr := mailbox.DecodeDelivery(row)
		for _, err := range []error{workErr, deliveryErr} {
			if readable != (err == nil) || err != nil && !strings.Contains(err.Error(), "version 2") {
				t.Errorf("%s: %v", row.Body, err)
			}
		}
	}
}

func TestScheduledWorkKeepsItsStoredNames(t *testing.T) {
	stored, err := json.Marshal(mailbox.Scheduled{Heartbeat: "main", Reply: "Hi."})
	if string(stored) != `{"beat":"main","said":"Hi."}` {
		t.Errorf("stored as %s (%v)", stored, err)
	}
}
