package httpapi

import (
	"cmp"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/gateway/webhook"
)

// webhookToken returns what a webhook's callers must send, or why webhooks cannot be served.
func webhookToken(cfg *config.Config) (string, error) {
	settings, err := cfg.Webhooks.Get()
	if err != nil {
		return "", err
	}
	if isOwnPath(settings.BasePath()) {
		return "", fmt.Errorf("hooks.path is %q, which the gateway uses itself", settings.BasePath())
	}
	secret, err := settings.Token.Value()
	if err != nil {
		return "", err
	}
	secret = strings.TrimSpace(secret)
	owners, _ := token(cfg) // One that cannot be read lets nobody in.
	switch secret {
	case "":
		return "", errors.New("hooks.token is not set")
	case owners:
		return "", errors.New("hooks.token is the gateway's own token, with which a caller could act as the owner")
	}
	return secret, nil
}

// CheckWebhooks returns why webhooks that a config switches on cannot be served, or nil.
func CheckWebhooks(cfg *config.Config) error {
	_, err := webhookToken(cfg)
	return err
}

func isOwnPath(base string) bool {
	first, _, _ := strings.Cut(base[1:], "/")
	return slices.Contains([]string{"", "v1", "chela", "healthz", "metrics"}, first)
}

// webhooks serves hooks.path, and passes every other request on. That path follows the config, so it is no fixed route.
type webhooks struct {
	server   *server
	next     http.Handler
	throttle webhook.Throttle

	mu     sync.Mutex
	source *config.Config // is the config that secret and fault come from
	secret string
	fault  error
}

// A webhookAnswer has the shape of OpenClaw's.
type webhookAnswer struct {
	OK           bool     `json:"ok"`
	Error        string   `json:"error,omitempty"`
	Mode         string   `json:"mode,omitempty"`
	EventOutcome string   `json:"eventOutcome,omitempty"`
	RunID        string   `json:"runId,omitempty"`
	RunIDs       []string `json:"runIds,omitempty"`
	Dispatched   int      `json:"dispatched,omitempty"`
}

func (h *webhooks) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	cfg := h.server.Gateway.Config()
	settings := cfg.Webhooks.Value // A fault is met with the token.
	path, below := strings.CutPrefix(r.URL.Path+"/", settings.BasePath()+"/")
	if !settings.Enabled || !below || isOwnPath(settings.BasePath()) {
		h.next.ServeHTTP(w, r)
		return
	}
	receipt, err := h.accept(w, r, cfg, strings.Trim(path, "/"))
	switch ids := receipt.RunIDs; {
	case err != nil:
		h.refuse(w, r, err)
	case len(ids) == 0:
		w.WriteHeader(http.StatusNoContent)
	case receipt.Wake && receipt.Repeat:
		writeJSON(w, http.StatusOK, webhookAnswer{OK: true, Mode: "now", EventOutcome: "coalesced"})
	case receipt.Wake:
		writeJSON(w, http.StatusOK, webhookAnswer{OK: true, Mode: "now", EventOutcome: "queued"})
	case len(ids) == 1:
		writeJSON(w, http.StatusOK, webhookAnswer{OK: true, RunID: ids[0]})
	default:
		writeJSON(w, http.StatusOK, webhookAnswer{OK: true, RunID: ids[0], RunIDs: ids, Dispatched: len(ids)})
	}
}

// accept reads no body until the token has been checked.
func (h *webhooks) accept(w http.ResponseWriter, r *http.Request, cfg *config.Config, path string) (webhook.Receipt, error) {
	refusal := func(status int, message string) (webhook.Receipt, error) {
		return webhook.Receipt{}, &webhook.Refusal{Status: status, Message: message}
	}
	secret, err := h.current(cfg)
	switch {
	case err != nil:
		return refusal(http.StatusServiceUnavailable, "webhooks are off until their settings are corrected; see `chela doctor`")
	case r.URL.Query().Has("token"):
		return refusal(http.StatusBadRequest, "send the token in a header, since addresses are logged")
	}
	if err := h.authenticate(w, r, secret); err != nil {
		return webhook.Receipt{}, err
	}
	switch {
	case r.Method != http.MethodPost:
		w.Header().Set("Allow", http.MethodPost)
		return refusal(http.StatusMethodNotAllowed, "a webhook takes only POST")
	case path == "":
		return refusal(http.StatusNotFound, "the address must go on with wake, agent or a mapping's path")
	case h.server.stopping.Err() != nil:
		return refusal(http.StatusServiceUnavailable, "the gateway is stopping, so the request was not taken")
	}

	limit := min(cfg.Webhooks.Value.MaxBodyBytes, maxBodyBytes)
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, int64(limit)))
	_, overLimit := errors.AsType[*http.MaxBytesError](err)
	switch {
	case overLimit:
		return refusal(http.StatusRequestEntityTooLarge, fmt.Sprintf("the body is over %d bytes (hooks.maxBodyBytes)", limit))
	case errors.Is(err, os.ErrDeadlineExceeded):
		return refusal(http.StatusRequestTimeout, fmt.Sprintf("the body did not arrive within %v", clientTimeout))
	case err != nil:
		return refusal(http.StatusBadRequest, "the body broke off")
	}
	return h.server.Webhooks.Accept(r.Context(), webhook.Request{Path: path, Header: r.Header, Query: r.URL.Query(), Body: body})
}

// authenticate returns a refusal unless the request has the token.
func (h *webhooks) authenticate(w http.ResponseWriter, r *http.Request, secret string) error {
	want := sha256.Sum256([]byte(secret))
	offered := sha256.Sum256([]byte(cmp.Or(bearer(r.Header.Get("Authorization")), r.Header.Get(webhook.TokenHeader))))
	right := subtle.ConstantTimeCompare(offered[:], want[:]) == 1
	wait := h.throttle.Try(webhook.Attempt{From: r.RemoteAddr, At: time.Now(), Right: right, TokenLength: len(secret)})
	switch {
	case wait > 0:
		return &webhook.Refusal{Status: http.StatusTooManyRequests, Message: "too many wrong tokens came from this address", RetryAfter: wait}
	case !right:
		h.server.unauthorized.Add(1)
		w.Header().Set("WWW-Authenticate", "Bearer")
		return &webhook.Refusal{Status: http.StatusUnauthorized, Message: "send hooks.token as `Authorization: Bearer TOKEN`"}
	}
	return nil
}

// current returns a config's token, and logs a fault once for each config.
func (h *webhooks) current(cfg *config.Config) (string, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if cfg != h.source {
		secret, err := webhookToken(cfg)
		h.source, h.secret, h.fault = cfg, secret, err
		if err != nil {
			h.server.Log.Error("webhooks are refused until this is fixed", "error", err)
		}
	}
	return h.secret, h.fault
}

// refuse keeps the cause of the gateway's own failure from the caller, who is no owner.
func (h *webhooks) refuse(w http.ResponseWriter, r *http.Request, err error) {
	refusal, ok := errors.AsType[*webhook.Refusal](err)
	if !ok {
		h.server.Log.Error("storing a webhook's request failed", "error", err)
		refusal = &webhook.Refusal{Status: http.StatusServiceUnavailable, Message: "the request could not be stored", RetryAfter: time.Second}
	}
	if refusal.Status == http.StatusTooManyRequests {
		h.server.overloaded.Add(1)
	}
	if refusal.RetryAfter > 0 {
		w.Header().Set("Retry-After", strconv.Itoa(int(math.Ceil(refusal.RetryAfter.Seconds()))))
	}
	h.server.Log.Debug("webhook refused", "from", r.RemoteAddr, "status", refusal.Status, "reason", refusal.Message)
	w.Header().Set("Connection", "close") // Otherwise net/http would first wait for the rest of the request.
	writeJSON(w, refusal.Status, webhookAnswer{Error: h.server.Mask(refusal.Message)})
}
