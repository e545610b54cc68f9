package browser

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/chela-agent/chela/internal/guard/netgate"
)

func FuzzInput(f *testing.F) {
	f.Add(`{"action":"act","request":{"kind":"batch","actions":[{"kind":"Click","ref":"[ref=e1]"}]}}`)
	f.Add(`{"action":"fill","fields":[{"ref":"@e2","value":7}]}`)
	f.Add(`{"action":"open","targetUrl":" http://ann@[::1]:8080/a#b"}`)
	f.Fuzz(func(t *testing.T, arguments string) {
		var in input
		if json.Unmarshal([]byte(arguments), &in) != nil || in.normalize() != nil {
			return
		}
		_, isAction := findVerb(actions(), in.Action)
		if _, isKind := findVerb(kinds(), in.Kind); !isAction || isKind != (in.Action == "act") || in.Request != nil {
			t.Errorf("it passed as %+v", in)
		}
		if ref := in.firstRef(); ref != "" && ref[0] != 'e' {
			t.Errorf("the ref is %q", ref)
		}
		if u, err := parsePage(in.URL); err == nil && netgate.DestinationAt(u).Port == 0 {
			t.Errorf("%q leads to no port", in.URL)
		}
	})
}

func TestABatchOfOneStepKeepsItsTimeout(t *testing.T) {
	batch := request{step: step{TimeoutMs: 90_000}, Actions: []step{{Kind: "back"}}}
	if got := batch.timeout(); got != 90*time.Second {
		t.Errorf("the batch's timeout became %v", got)
	}
	batch.Actions[0].TimeoutMs = 5000
	if got := batch.timeout(); got != 5*time.Second {
		t.Errorf("the step's timeout became %v", got)
	}
}
