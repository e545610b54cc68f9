package meter

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
)

// scratch is the folder of one day. Its home is laid out as an OpenClaw user's would be.
type scratch string

// newScratch makes the folder at path or, given none, in /tmp. Runtimes put the
// workspace's path in their prompt, so it avoids $TMPDIR and always has ten
// random digits, which are always four tokens.
func newScratch(path string) (scratch, error) {
	if path == "" {
		path = fmt.Sprintf("/tmp/meter%010d", rand.Int64N(1e10))
	}
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return scratch(path), os.Mkdir(path, 0o700)
}

func (s scratch) remove() error     { return os.RemoveAll(string(s)) }
func (s scratch) home() string      { return filepath.Join(string(s), "home") }
func (s scratch) workspace() string { return filepath.Join(s.home(), ".openclaw", "workspace") }
func (s scratch) peakFile() string  { return filepath.Join(string(s), "peak-kb") }
func (s scratch) rootsFile() string { return filepath.Join(string(s), "roots.pem") }

const configFormat = `{%s
  "update": {"checkOnStart": false},
  "agents": {"defaults": {%s
    "workspace": %s,
    "skipBootstrap": true,
    "userTimezone": "Europe/Berlin",
    "model": {"primary": %s},
    "models": {%s: {"params": %s}}
  }},
  "models": {"providers": {"meter": {
    "baseUrl": %s,
    "apiKey": "meter",
    "api": %s,
    "models": [{"id": %s, "name": "model", "contextWindow": %d, "maxTokens": 8192}]
  }}}
}
`

// NewHome makes the home of a day that is not to be played, with the provider at url.
func NewHome(o Options, url string) (home string, remove func() error, err error) {
	dir, err := newScratch("")
	if err != nil {
		return "", nil, err
	}
	if err := dir.populate(newScript(o.Day), o, url); err != nil {
		return "", nil, errors.Join(err, dir.remove())
	}
	return dir.home(), dir.remove, nil
}

// populate writes the workspace, and a config that names the provider at url.
func (s scratch) populate(day script, o Options, url string) error {
	for name, text := range day.files {
		if err := writeFile(filepath.Join(s.workspace(), name), []byte(text)); err != nil {
			return err
		}
	}
	if o.API == OpenAI {
		url += "/v1"
	}
	params := struct {
		Retention string `json:"cacheRetention,omitempty"`
	}{o.Retention}
	model := cmp.Or(o.Model, o.cache().terms().model)
	ref := compactJSON("meter/" + model)
	defaults := ""
	if o.NoHeartbeat {
		defaults = `"heartbeat": {"every": "0m"},`
	}
	config := fmt.Appendf(nil, configFormat, o.Config, defaults, compactJSON(s.workspace()), ref, ref, compactJSON(params),
		compactJSON(url), compactJSON(o.API), compactJSON(model), cmp.Or(o.Window, 200_000))
	return writeFile(filepath.Join(s.home(), ".openclaw", "openclaw.json"), config)
}

// remember adds a line to MEMORY.md, if there is a fact.
func (s scratch) remember(fact string) error {
	if fact == "" {
		return nil
	}
	path := filepath.Join(s.workspace(), "MEMORY.md")
	old, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return writeFile(path, fmt.Appendf(old, "- %s\n", fact))
}

func (s scratch) keepRequest(id string, body []byte) error {
	return writeFile(filepath.Join(string(s), "requests", id+".json"), body)
}

func writeFile(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return os.WriteFile(path, data, 0o600)
}
