package httpapi

import (
	"net/http"
	"strings"

	"github.com/chela-agent/chela/internal/config"
)

// ifEnabled hides the OpenAI endpoints if the config switches them off.
func (o openAI) ifEnabled(h Handler) Handler {
	const key = "gateway.http.endpoints.chatCompletions"
	return func(w http.ResponseWriter, r *http.Request) error {
		endpoint, err := o.gateway.Config().Gateway.ChatCompletions.Get()
		if err != nil {
			return Refuse(http.StatusNotFound, "endpoint_off", "%v", err)
		}
		if !endpoint.Enabled {
			return Refuse(http.StatusNotFound, "endpoint_off", "%s.enabled is false", key)
		}
		return h(w, r)
	}
}

// agentIn returns the agent that a model's name picks. It is "", the default, for
// every other name, since many apps cannot change the one that they send.
func agentIn(model string) string {
	for _, prefix := range []string{"chela/", "chela:", "openclaw/", "openclaw:", "agent:"} {
		if id, found := strings.CutPrefix(strings.ToLower(model), prefix); found && id != "default" {
			return id
		}
	}
	return ""
}

func findAgent(agents *config.Agents, id string) (config.Agent, error) {
	found, err := agents.Get(id)
	if err != nil {
		return found, Refuse(http.StatusNotFound, "model_not_found", "%v", err)
	}
	return found, nil
}

type model struct {
	ID      string `json:"id"`
	Object  string `json:"object"`
	Created int64  `json:"created"`
	OwnedBy string `json:"owned_by"`
}

func modelNamed(name string) model { return model{ID: name, Object: "model", OwnedBy: "chela"} }

func (o openAI) listModels(w http.ResponseWriter, _ *http.Request) error {
	var all []model
	for _, family := range []string{"chela", "openclaw"} {
		all = append(all, modelNamed(family))
		for _, id := range o.gateway.Config().Agents.IDs() {
			all = append(all, modelNamed(family+"/"+id))
		}
	}
	writeJSON(w, http.StatusOK, struct {
		Object string  `json:"object"`
		Data   []model `json:"data"`
	}{"list", all})
	return nil
}

func (o openAI) showModel(w http.ResponseWriter, r *http.Request) error {
	name := r.PathValue("name")
	if _, err := findAgent(o.gateway.Config().Agents, agentIn(name)); err != nil {
		return err
	}
	writeJSON(w, http.StatusOK, modelNamed(name))
	return nil
}
