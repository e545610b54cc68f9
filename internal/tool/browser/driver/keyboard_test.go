package driver

import "testing"

func TestKeys(t *testing.T) {
	for text, want := range map[string]struct {
		key       string
		modifiers int
		writes    bool
	}{
		"Return": {"Enter", 0, false}, "esc": {"Escape", 0, false}, "Space": {" ", 0, false}, "F5": {"F5", 0, false},
		"é": {"é", 0, true}, "+": {"+", 0, true}, "Shift++": {"+", shift, true},
		"Ctrl+Shift+T": {"T", control | shift, false}, "Cmd+v": {"v", meta, true},
	} {
		k, err := ParseKey(text)
		if err != nil || k.event.Key != want.key || k.event.Modifiers != want.modifiers || k.Writes() != want.writes {
			t.Errorf("%q: got %+v, which writes: %t, and %v", text, k.event, k.Writes(), err)
		}
	}
	for _, text := range []string{"", "Hello", "Hyper+a", "Control+", "F13"} {
		if _, err := ParseKey(text); err == nil {
			t.Errorf("%q was taken for a key", text)
		}
	}
}

func FuzzParseKey(f *testing.F) {
	f.Add("Control+Shift++")
	f.Fuzz(func(t *testing.T, text string) {
		if k, err := ParseKey(text); err == nil && (k.event.Key == "" || len([]rune(k.event.Text)) > 1) {
			t.Errorf("%q became %+v", text, k.event)
		}
	})
}
