package telegram

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/channel/adapter"
)

const (
	requestTimeout = 2 * time.Minute // for all but uploads
	maxErrorBytes  = 64 << 10
)

// A client turns every answer but 200 into a [*apiError], so that the library's
// calls, polls and downloads all fail alike.
type client struct{ http *http.Client }

// newClient returns a client that uses proxy or, if that is nil, the environment's. It follows no
// redirect, which would show the token to another host.
func newClient(proxy *url.URL) client {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	if proxy != nil {
		transport.Proxy = http.ProxyURL(proxy)
	}
	return client{&http.Client{
		Transport:     transport,
		Timeout:       requestTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

func (c client) Do(req *http.Request) (*http.Response, error) {
	res, err := c.http.Do(req)
	if err != nil || res.StatusCode == http.StatusOK {
		return res, err
	}
	defer res.Body.Close()
	r := &apiError{status: res.StatusCode}
	_ = json.NewDecoder(io.LimitReader(res.Body, maxErrorBytes)).Decode(r) // A proxy's page says no more than its status.
	return nil, r
}

// untimed returns a client whose requests only their context limits. A file on a slow connection may need an hour.
func (c client) untimed() client {
	untimed := *c.http
	untimed.Timeout = 0
	return client{&untimed}
}

// get copies what is at an address to w.
func (c client) get(ctx context.Context, address string, w io.Writer) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return err
	}
	res, err := c.Do(req)
	if err != nil {
		return err
	}
	defer res.Body.Close()
	_, err = io.Copy(w, res.Body)
	return err
}

// An apiError is an answer whose status is not 200.
type apiError struct {
	status      int
	Description string `json:"description"`
	Parameters  struct {
		RetryAfter int   `json:"retry_after"`
		MigratedTo int64 `json:"migrate_to_chat_id"`
	} `json:"parameters"`
}

func (r *apiError) Error() string {
	return fmt.Sprintf("Telegram answered %d: %s", r.status, r.Description)
}

func (r *apiError) failure() *channel.Error {
	switch {
	case r.status == http.StatusUnauthorized:
		return adapter.Unauthorized("Telegram rejected the bot token; get the current one from @BotFather with /token")
	case r.Description == "":
		return adapter.StatusFailure("Telegram", r.status)
	case r.status == http.StatusNotFound: // Telegram answers so to a token that belongs to no bot.
		return adapter.Unauthorized(r.Error() + "; check botToken and apiRoot")
	case r.status == http.StatusConflict && strings.Contains(r.Description, "webhook"):
		return adapter.Permanent("Telegram sends this bot's messages to a webhook; " +
			"if nothing needs it, call the Bot API's deleteWebhook and restart")
	case r.status == http.StatusConflict:
		return &channel.Error{Message: "another program is polling with this bot's token; stop it (OpenClaw, or a second gateway)"}
	}
	return &channel.Error{
		Message:    r.Error() + remedy(r.Description),
		Permanent:  adapter.IsPermanentStatus(r.status) && r.Parameters.RetryAfter == 0,
		RetryAfter: time.Duration(r.Parameters.RetryAfter) * time.Second,
	}
}

// remedy returns what a person can do about a refusal. Telegram has no codes for them.
func remedy(description string) string {
	for _, known := range []struct{ words, fix string }{
		{"blocked by the user", "they must unblock the bot, and write to it"},
		{"initiate conversation", "they must write to the bot first"},
		{"user is deactivated", "their account was deleted"},
		{"chat not found", "check the chat's id; a person must write to the bot first, and a group must have it as a member"},
		{"kicked", "add the bot to the chat again"},
		{"not a member", "add the bot to the chat"},
		{"rights", "an admin of the chat must let the bot send messages and media"},
		{"chat_write_forbidden", "an admin of the chat must let the bot send messages"},
		{"thread not found", "check the topic's id; it may have been deleted"},
		{"topic_closed", "an admin of the chat must reopen the topic"},
		{"too large", "a bot can send at most 50 MB; send a smaller file, or a link to it"},
	} {
		if strings.Contains(strings.ToLower(description), known.words) {
			return " (" + known.fix + ")"
		}
	}
	return ""
}

// isBadRequest reports whether Telegram refused the request for what is in it.
func isBadRequest(err error) bool {
	r, ok := errors.AsType[*apiError](err)
	return ok && r.status == http.StatusBadRequest && r.Parameters.MigratedTo == 0
}

// classify returns nil or a [*channel.Error] without the token, which a proxy may echo.
func (b *bot) classify(err error) error {
	if err == nil {
		return nil
	}
	failure := adapter.Failure(err)
	if r, ok := errors.AsType[*apiError](err); ok {
		failure = r.failure()
	}
	_, secret, _ := strings.Cut(b.api.Token(), ":")
	failure.Message = strings.ReplaceAll(failure.Message, secret, "***")
	return failure
}
