package chatgpttest

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
)

// refusedFields are those that the preview's limits list, and the two that have been seen to be refused.
const refusedFields = "background conversation max_output_tokens max_tool_calls metadata moderation multi_agent prompt " +
	"prompt_cache_retention safety_identifier temperature top_logprobs top_p truncation user previous_response_id " +
	"service_tier prompt_cache_options"

// admits answers 401 unless a request has the present access token. The caller holds the lock.
func (s *Server) admits(w http.ResponseWriter, r *http.Request) bool {
	valid := s.access != "" && r.Header.Get("Authorization") == "Bearer "+s.access
	if !valid {
		reply(w, http.StatusUnauthorized, map[string]string{"detail": "Unauthorized"})
	}
	return valid
}

func (s *Server) models(w http.ResponseWriter, r *http.Request) {
	if s.admits(w, r) {
		reply(w, http.StatusOK, map[string]any{"models": []map[string]string{
			{"slug": "gpt-6.3-astra", "visibility": "list"}, {"slug": "internal", "visibility": "hide"},
			{"slug": "gpt-6.2-sol", "visibility": "list"},
		}})
	}
}

// responses holds a request to the plan's limits, and passes it on with its tools taken out of their namespace.
func (s *Server) responses(modelURL, modelKey string) http.HandlerFunc {
	target, _ := url.Parse(modelURL)
	return func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		admitted, limitUsed := s.admits(w, r), s.behaviour.LimitUsed
		s.mu.Unlock()
		if !admitted {
			return
		}
		body, _ := io.ReadAll(r.Body)
		plain, unsupported := withoutNamespaces(body)
		switch {
		case limitUsed:
			apiError(w, http.StatusTooManyRequests, "subscription_sharing_usage_limit_exceeded", "Usage limit exceeded")
		case unsupported != "":
			apiError(w, http.StatusBadRequest, "subscription_sharing_unsupported_capability", "Unsupported: "+unsupported)
		default:
			r.Body, r.ContentLength = io.NopCloser(bytes.NewReader(plain)), int64(len(plain))
			r.Header.Set("Authorization", "Bearer "+modelKey)
			httputil.NewSingleHostReverseProxy(target).ServeHTTP(w, r)
		}
	}
}

// withoutNamespaces returns a request as one with an API key would be, or else names what a plan does not take.
func withoutNamespaces(body []byte) (plain []byte, unsupported string) {
	var fields map[string]any
	var request struct {
		Tools []struct {
			Type, Name, Description string
			Tools                   []any
		}
		Input []map[string]any
	}
	if json.Unmarshal(body, &fields) != nil || json.Unmarshal(body, &request) != nil ||
		fields["store"] != false || fields["stream"] != true {
		return nil, "body"
	}
	for name := range strings.FieldsSeq(refusedFields) {
		if _, sent := fields[name]; sent {
			return nil, name
		}
	}
	var functions []any
	namespace := ""
	for _, tool := range request.Tools {
		if tool.Type != "namespace" || tool.Name == "" || tool.Description == "" {
			return nil, "tools"
		}
		functions, namespace = append(functions, tool.Tools...), tool.Name
	}
	for _, item := range request.Input {
		isStray := item["type"] == "function_call" && namespace != "" && item["namespace"] != namespace
		if isStray || item["role"] == "system" || bytes.Contains(body, []byte(`"prompt_cache_breakpoint":`)) {
			return nil, "input"
		}
		delete(item, "namespace")
	}
	fields["tools"], fields["input"] = functions, request.Input
	plain, _ = json.Marshal(fields)
	return plain, ""
}
