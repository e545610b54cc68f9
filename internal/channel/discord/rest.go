package discord

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/bwmarrin/discordgo"

	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/channel/adapter"
)

const badToken = "Discord rejected the token: reset it on the Bot page of the developer portal, " +
	"and set channels.discord.token or DISCORD_BOT_TOKEN"

// newSession returns a client that makes one attempt at each request, under root.
func newSession(token string, root *url.URL) (*discordgo.Session, error) {
	s, err := discordgo.New("Bot " + token)
	if err != nil {
		return nil, err
	}
	s.Client = newClient(rebase{root})
	s.ShouldRetryOnRateLimit, s.MaxRestRetries = false, 0
	return s, nil
}

func newClient(transport http.RoundTripper) *http.Client {
	return &http.Client{
		Transport:     transport,
		Timeout:       2 * time.Minute,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// rebase moves requests under root. discordgo's own endpoints are package
// variables, which all accounts would share.
type rebase struct{ root *url.URL }

func (b rebase) RoundTrip(req *http.Request) (*http.Response, error) {
	moved := req.Clone(req.Context())
	moved.URL, moved.Host = b.root.JoinPath(strings.TrimPrefix(req.URL.EscapedPath(), "/api")), ""
	moved.URL.RawQuery = req.URL.RawQuery
	return http.DefaultTransport.RoundTrip(moved)
}

// classify turns a failed request into a [*channel.Error], and leaves nil alone.
func classify(err error) error {
	if err == nil {
		return nil
	}
	if limit, ok := errors.AsType[*discordgo.RateLimitError](err); ok {
		return rateLimited(limit.RetryAfter)
	}
	refusal, ok := errors.AsType[*discordgo.RESTError](err)
	if !ok {
		return adapter.Failure(err)
	}
	status := refusal.Response.StatusCode
	switch {
	case status == http.StatusUnauthorized:
		return adapter.Unauthorized(badToken)
	case refusal.Message == nil || refusal.Message.Message == "":
		return adapter.StatusFailure("Discord", status)
	}
	code := refusal.Message.Code
	return &channel.Error{
		Message:   fmt.Sprintf("Discord answered %d: %s%s", status, refusal.Message.Message, remedy(code)),
		Permanent: adapter.IsPermanentStatus(status) && !isTransient(code),
	}
}

// isTransient reports whether a refusal goes away by itself, although its status says otherwise.
func isTransient(code int) bool {
	const openingDMsTooFast, sendingPaused, blockedByCloudflare = 40003, 40004, 40333
	return code == openingDMsTooFast || code == sendingPaused || code == blockedByCloudflare
}

func rateLimited(wait time.Duration) error {
	return &channel.Error{Message: "Discord's rate limit is reached", RetryAfter: wait}
}

func remedy(code int) string {
	switch code {
	case discordgo.ErrCodeMissingAccess, discordgo.ErrCodeMissingPermissions:
		return " (let the bot's role view this channel, send messages, attach files and add reactions in it)"
	case discordgo.ErrCodeCannotSendMessagesToThisUser:
		return " (they must share a server with the bot, and allow direct messages from it)"
	case discordgo.ErrCodeUnknownChannel, discordgo.ErrCodeUnknownUser, discordgo.ErrCodeInvalidRecipients:
		return " (check the id; the channel may have been deleted)"
	case discordgo.ErrCodeRequestEntityTooLarge:
		return " (a bot can send 10 MB unless the server is boosted; send a smaller file, or a link to it)"
	case discordgo.ErrCodePerformedOperationOnArchivedThread, discordgo.ErrCodeThreadIsLocked:
		return " (a moderator must reopen the thread)"
	}
	return ""
}

// hasCode reports whether Discord refused a request with this JSON error code.
func hasCode(err error, code int) bool {
	refusal, ok := errors.AsType[*discordgo.RESTError](err)
	return ok && refusal.Message != nil && refusal.Message.Code == code
}
