package onboard

import "testing"

func TestOllamaURL(t *testing.T) {
	for variable, want := range map[string]string{
		"":                         "http://127.0.0.1:11434",
		":8000":                    "http://127.0.0.1:8000",
		"0.0.0.0":                  "http://127.0.0.1:11434",
		`"box.test"`:               "http://box.test:11434",
		"[::1]:8000":               "http://[::1]:8000",
		"https://box.test/ollama/": "https://box.test/ollama",
		"http://0.0.0.0:11434":     "http://127.0.0.1:11434",
	} {
		if got := ollamaURL(variable); got != want {
			t.Errorf("OLLAMA_HOST=%q gives %s, want %s", variable, got, want)
		}
	}
}
