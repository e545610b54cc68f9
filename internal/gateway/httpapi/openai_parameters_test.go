package httpapi

import (
	"encoding/json"
	"slices"
	"testing"
)

func TestParametersWithNoEffectAreNamed(t *testing.T) {
	const body = `{"model": "chela", "User": "ana", "tools": [], "max_tokens": 5, "stop": null, "a\r\nb": 1, "messages": []}`
	var chat chatRequest
	if err := json.Unmarshal([]byte(body), &chat); err != nil || !slices.Equal(chat.ignored, []string{"max_tokens", "tools"}) {
		t.Errorf("ignored %q, %v", chat.ignored, err)
	}
}
