package slack

import (
	"errors"
	"fmt"
	"net/http"

	web "github.com/slack-go/slack"

	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/channel/adapter"
)

const (
	badBotToken = "Slack rejected the bot token: copy it from the app's OAuth & Permissions page " +
		"to channels.slack.botToken or SLACK_BOT_TOKEN"
	badAppToken = "Slack rejected the app token: make one with the scope connections:write on the app's Basic Information page, " +
		"and set channels.slack.appToken or SLACK_APP_TOKEN"
)

// classify turns a failed request with the bot token into a [*channel.Error], and leaves nil alone.
func classify(err error) error {
	if err == nil {
		return nil
	}
	if limit, ok := errors.AsType[*web.RateLimitedError](err); ok {
		return &channel.Error{Message: "Slack's rate limit is reached", RetryAfter: limit.RetryAfter}
	}
	if status, ok := errors.AsType[web.StatusCodeError](err); ok {
		if status.Code == http.StatusUnauthorized {
			return adapter.Unauthorized(badBotToken)
		}
		return adapter.StatusFailure("Slack", status.Code)
	}
	refusal, ok := errors.AsType[web.SlackErrorResponse](err)
	switch {
	case !ok:
		return adapter.Failure(err)
	case isBadToken(err):
		return adapter.Unauthorized(badBotToken)
	}
	message := "Slack answered " + refusal.Err
	switch refusal.Err {
	case "internal_error", "fatal_error", "service_unavailable", "request_timeout", "ratelimited", "rate_limited", "team_added_to_org":
		return &channel.Error{Message: message}
	case "missing_scope":
		message += fmt.Sprintf(" (give the app the scope %s, and install it again)", refusal.Needed)
	case "not_in_channel", "channel_not_found":
		message += " (check the id, and /invite the bot to the channel)"
	case "user_not_found", "user_disabled", "cannot_dm_bot":
		message += " (check that the id is that of an active person in this workspace)"
	case "is_archived":
		message += " (unarchive the channel, or use another)"
	case "messages_tab_disabled":
		message += " (turn on the Messages Tab on the app's App Home page)"
	case "restricted_action", "restricted_action_read_only_channel", "restricted_action_thread_locked", "file_uploads_disabled":
		message += " (an admin of the workspace must let the app post there)"
	case "file_upload_size_restricted", "storage_limit_reached":
		message += " (the workspace takes no file this large; send a smaller one, or a link to it)"
	}
	return adapter.Permanent(message)
}

func isBadToken(err error) bool {
	switch codeOf(err) {
	case "invalid_auth", "not_authed", "account_inactive", "token_revoked", "token_expired", "not_allowed_token_type":
		return true
	}
	return false
}

// codeOf returns the word with which Slack refused a request, or "".
func codeOf(err error) string {
	refusal, _ := errors.AsType[web.SlackErrorResponse](err)
	return refusal.Err
}
