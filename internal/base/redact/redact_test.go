package redact

import "testing"

func TestSecretsAreLookedUpOnceAndOnlyWhenNeeded(t *testing.T) {
	lookups := 0
	mask := New(func() []string {
		lookups++
		return []string{"key-and-more", "key"}
	})
	if lookups != 0 {
		t.Error("looked up before any use")
	}
	if got, want := mask("key-and-more, key")+mask(", key"), Mask+", "+Mask+", "+Mask; got != want || lookups != 1 {
		t.Errorf("got %q after %d lookups, want %q after one", got, lookups, want)
	}
}
