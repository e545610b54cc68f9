package anthropic

import (
	"testing"

	"github.com/chela-agent/chela/internal/provider/wire"
	"github.com/chela-agent/chela/llm"
)

func TestARefusalHasItsReason(t *testing.T) {
	for details, want := range map[string]string{
		`{"type":"refusal","category":"cyber","explanation":"It could do harm."}`: "It could do harm.",
		`{"type":"refusal","category":"cyber","explanation":null}`:                "cyber",
		`null`: "",
	} {
		d := decoder{answer: wire.NewAnswer(nil)}
		_, err := d.Decode([]byte(`{"type":"message_delta","delta":{"stop_reason":"refusal","stop_details":` + details + `}}`))
		answer, _ := d.answer.Response(llm.Model{}, nil)
		if err != nil || answer.Stop != llm.Refused || answer.Refusal != want {
			t.Errorf("%s gave %+v, %v", details, answer, err)
		}
	}
}
