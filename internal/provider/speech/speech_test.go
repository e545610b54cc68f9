package speech_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/provider/models"
	"github.com/chela-agent/chela/internal/provider/speech"
	"github.com/chela-agent/chela/internal/testutil/testenv"
)

const (
	key   = "key-0123456789"
	sound = "OggS and the rest"
)

// newTranscriber loads a config's members, in which $URL is a server that speaks every format. It also returns that server's log.
func newTranscriber(t *testing.T, members string) (speech.Transcriber, *[]string) {
	t.Helper()
	var calls []string
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		calls = append(calls, r.URL.Path)
		reply, accepted := answer(r)
		if !accepted {
			w.WriteHeader(http.StatusBadRequest)
			reply = `{"error":{"message":"no, not with ` + key + `"}}`
		}
		_, _ = io.WriteString(w, reply)
	}))
	t.Cleanup(server.Close)
	home := t.TempDir()
	text := "{" + strings.NewReplacer("$URL", server.URL, "$KEY", key).Replace(members) + "}"
	err := errors.Join(os.Mkdir(filepath.Join(home, ".chela"), 0o700), os.WriteFile(filepath.Join(home, ".chela", "chela.json"), []byte(text), 0o600))
	cfg, loadErr := config.Load(config.Host{Home: home, Environ: []string{"PATH=" + os.Getenv("PATH"), "DEEPGRAM_API_KEY=" + key}})
	if err := errors.Join(err, loadErr); err != nil {
		t.Fatal(err)
	}
	agent, err := cfg.Agents.Get("main")
	if err != nil {
		t.Fatal(err)
	}
	return speech.Transcriber{Models: &models.Catalog{Config: cfg, Now: time.Now}, Agent: agent, Meter: new(tally)}, &calls
}

func answer(r *http.Request) (reply string, accepted bool) {
	switch r.URL.Path {
	case "/v1/audio/transcriptions":
		file, header, err := r.FormFile("file")
		if err != nil {
			return "", false
		}
		data, _ := io.ReadAll(file)
		whole := string(data) == sound && strings.HasSuffix(header.Filename, ".ogg")
		return fmt.Sprintf(`{"text":" by %s %s"}`, r.FormValue("model"), r.FormValue("language")),
			whole && r.Header.Get("Authorization") == "Bearer "+key
	case "/api/v1/audio/transcriptions":
		var body struct {
			Audio struct {
				Data   []byte
				Format string
			} `json:"input_audio"`
		}
		err := json.NewDecoder(r.Body).Decode(&body)
		return `{"text":"by OpenRouter","usage":{"seconds":9,"cost":0.25}}`, err == nil && string(body.Audio.Data) == sound && body.Audio.Format == "ogg"
	case "/v1beta/models/gemini-flash-latest:generateContent":
		data, _ := io.ReadAll(r.Body)
		return `{"candidates":[{"finishReason":"STOP","content":{"parts":[{"text":"hm","thought":true},{"text":"by Gemini"}]}}],` +
				`"usageMetadata":{"promptTokenCount":1000,"candidatesTokenCount":60,"thoughtsTokenCount":40}}`,
			r.Header.Get("X-Goog-Api-Key") == key && strings.Contains(string(data), `"inlineData":{"mimeType":"audio/ogg","data":"T2dnU`)
	case "/v1/listen":
		data, _ := io.ReadAll(r.Body)
		return `{"metadata":{"duration":600},"results":{"channels":[{"alternatives":[{"transcript":"by Deepgram"}]}]}}`,
			r.Header.Get("Authorization") == "Token "+key && string(data) == sound
	}
	return "", false
}

func transcribe(t *testing.T, with speech.Transcriber) string {
	t.Helper()
	recording := speech.Recording{File: strings.NewReader(sound), Size: int64(len(sound)), MediaType: "audio/ogg; codecs=opus"}
	text, err := with.Transcribe(t.Context(), recording)
	if err != nil {
		return "error: " + err.Error()
	}
	return text
}

func using(provider, path string) string {
	return fmt.Sprintf(`agents: {defaults: {model: "%s/m"}}, models: {providers: {%[1]s: {baseUrl: "$URL%s", apiKey: "$KEY"}}},`, provider, path)
}

func TestTheChosenProviderTranscribes(t *testing.T) {
	for _, c := range []struct{ config, want string }{
		{using("openai", "/v1"), "by gpt-4o-mini-transcribe"},
		{using("groq", "") + `tools: {media: {audio: {language: "de"}}}`, "by whisper-large-v3-turbo de"},
		{using("openrouter", "/api/v1/"), "by OpenRouter"},
		{using("google", "/v1beta/openai"), "by Gemini"},
		{using("openai", "") + `tools: {media: {audio: {maxChars: 5}}}`, "by gp… [cut at tools.media.audio.maxChars]"},
		{using("openai", "") + `tools: {media: {models: [{provider: "deepgram", baseUrl: "$URL"}]}}`, "by Deepgram"},
		{using("openai", "") + `tools: {media: {models: [{provider: "openai", model: "for-pictures"}]}}`, "by gpt-4o-mini-transcribe"},
		{using("own", "") + `tools: {media: {audio: {models: [{provider: "own", baseUrl: "$URL/down"}, {provider: "own"}]}}}`, "by whisper-1"},
		{
			using("own", "") + `tools: {media: {audio: {preferredModel: "own/b", models: [{provider: "own", model: "a"}, {provider: "own", model: "b"}]}}}`,
			"by b",
		},
		{using("own", "/down") + `tools: {media: {audio: {models: [{provider: "own"}]}}}`, "error: own: HTTP 400: no, not with [secret masked]"},
		{
			using("own", "") + `tools: {media: {audio: {maxBytes: 4, models: [{provider: "own"}]}}}`,
			"error: own: the recording has 17 bytes, and tools.media.audio.maxBytes allows 4",
		},
	} {
		with, _ := newTranscriber(t, c.config)
		if got := transcribe(t, with); got != c.want {
			t.Errorf("%s\ngives %q, want %q", c.config, got, c.want)
		}
	}
}

func TestNothingGoesToAProviderThatWasNotChosen(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	unused := `agents: {defaults: {model: "anthropic/m"}}, models: {providers: {openai: {baseUrl: "$URL", apiKey: "$KEY"}}}`
	for members, picked := range map[string]string{unused: "", using("openai", ""): "ollama/local"} {
		with, calls := newTranscriber(t, members)
		with.Picked = picked
		if got := transcribe(t, with); !strings.HasPrefix(got, "error: whisper.cpp: it is not installed") || len(*calls) > 0 {
			t.Errorf("%s gives %q, after %v", members, got, *calls)
		}
	}
}

func TestAPlansSignInIsNotUsed(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	const profile = `{"profiles": {"a": {"type": "oauth", "provider": %q, "access": "of-a-plan", "expires": 9000000000000}}}`
	for name, members := range map[string]string{
		"openai":       `agents: {defaults: {model: "openai/m"}}`,
		"openai-codex": `tools: {media: {audio: {models: [{provider: "openai-codex", baseUrl: "$URL"}]}}}`,
	} {
		with, _ := newTranscriber(t, members)
		path := filepath.Join(with.Agent.AgentDir, "auth-profiles.json")
		if err := errors.Join(os.MkdirAll(with.Agent.AgentDir, 0o700), os.WriteFile(path, fmt.Appendf(nil, profile, name), 0o600)); err != nil {
			t.Fatal(err)
		}
		if err := with.Check(); err == nil || !strings.Contains(err.Error(), "does not pay for this") {
			t.Errorf("with a sign-in for %s, Check gives %v", name, err)
		}
	}
}

func TestACommandTranscribes(t *testing.T) {
	testenv.Need(t, "sh")
	for script, want := range map[string]string{
		`echo loading >&2; cat {{MediaPath}}`:                   sound,
		`echo 50%; echo Hello {{Language}} >{{OutputBase}}.txt`: "Hello fr",
		`echo '[BLANK_AUDIO]'`:                                  "error: " + speech.ErrNoSpeech.Error(),
		`echo loading >&2; echo no model >&2; exit 3`:           "error: sh: sh failed (exit status 3): no model",
	} {
		with, _ := newTranscriber(t, fmt.Sprintf(`tools: {media: {audio: {language: "fr", models: [{command: "sh", args: ["-c", %q]}]}}}`, script))
		if got := transcribe(t, with); got != want {
			t.Errorf("%s gives %q, want %q", script, got, want)
		}
	}
}

func TestScope(t *testing.T) {
	with, _ := newTranscriber(t, `tools: {media: {audio: {scope: {default: "deny", rules: [
		{action: "deny", match: {channel: "slack"}}, {action: "allow", match: {chatType: "direct"}}]}}}}`)
	settings := with.Models.Config.Speech.Value
	if !settings.Covers("telegram", "direct", "") || settings.Covers("slack", "direct", "") || settings.Covers("telegram", "group", "") {
		t.Errorf("the rules %+v are not kept", settings.ScopeRules)
	}
}
