package ollama

import (
	"context"
	"encoding/json"
	"strconv"
	"strings"
	"time"

	"github.com/chela-agent/chela/internal/provider/wire"
)

// queryTimeout bounds a question about a model. A turn can do without the answer.
const queryTimeout = 3 * time.Second

// Details is what a server says of one of its models. What it does not say is zero.
type Details struct {
	// Capabilities has "tools", "thinking" and "vision", as far as the model can use them.
	Capabilities []string
	// TrainedContext is the most tokens that the model can be run with.
	TrainedContext int
	// OwnContext is the num_ctx of its Modelfile.
	OwnContext int
}

// Show asks the server about the target's model, without loading that.
func Show(ctx context.Context, t wire.Target) (Details, error) {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	asked := struct {
		Model string `json:"model"`
	}{t.Model.ID}
	var shown struct {
		Capabilities []string
		Parameters   string
		Info         map[string]json.RawMessage `json:"model_info"`
	}
	if err := t.Query(ctx, "show", asked, &shown); err != nil {
		return Details{}, err
	}
	d := Details{Capabilities: shown.Capabilities}
	architecture := strings.Trim(string(shown.Info["general.architecture"]), `"`)
	d.TrainedContext, _ = strconv.Atoi(string(shown.Info[architecture+".context_length"]))
	for line := range strings.Lines(shown.Parameters) {
		if size, found := strings.CutPrefix(line, "num_ctx "); found {
			d.OwnContext, _ = strconv.Atoi(strings.TrimSpace(size))
		}
	}
	return d, nil
}

// loadedSize returns the size of the context with which the target's model is in memory, or zero.
func loadedSize(ctx context.Context, t wire.Target) int {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	var running struct {
		Models []struct {
			Name string
			Size int `json:"context_length"`
		}
	}
	if t.Query(ctx, "ps", nil, &running) != nil {
		return 0
	}
	for _, m := range running.Models {
		if strings.EqualFold(m.Name, t.Model.ID) || strings.EqualFold(m.Name, t.Model.ID+":latest") {
			return m.Size
		}
	}
	return 0
}
