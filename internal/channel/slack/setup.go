package slack

import (
	"errors"
	"strings"

	"github.com/chela-agent/chela/internal/channel"
)

const (
	botVariable, botPrefix = "SLACK_BOT_TOKEN", "xoxb-"
	appVariable, appPrefix = "SLACK_APP_TOKEN", "xapp-"
)

// manifest describes an app with all that the adapter uses.
const manifest = `{
  "display_information": {"name": "chela"},
  "features": {
    "bot_user": {"display_name": "chela"},
    "app_home": {"messages_tab_enabled": true, "messages_tab_read_only_enabled": false}
  },
  "oauth_config": {"scopes": {"bot": [
    "channels:history", "channels:read", "groups:history", "groups:read",
    "im:history", "im:write", "mpim:history", "chat:write", "files:read",
    "files:write", "reactions:read", "reactions:write", "users:read"
  ]}},
  "settings": {
    "socket_mode_enabled": true,
    "interactivity": {"is_enabled": true},
    "event_subscriptions": {"bot_events": [
      "message.channels", "message.groups", "message.im", "message.mpim", "reaction_added"
    ]}
  }
}`

func setup() channel.Setup {
	return channel.Setup{
		Title:   "Slack",
		Summary: "make an app from a manifest",
		Steps: []string{
			"At https://api.slack.com/apps, create a new app from this manifest:\n" + manifest,
			"Under OAuth & Permissions, install it in your workspace, and copy the bot token (xoxb-…).",
			"Under Basic Information, make an app-level token (xapp-…) with the scope connections:write, and copy it.",
		},
		Inputs: []channel.Input{
			{Key: "botToken", Flags: []string{"bot-token"}, Label: "Bot token", Variable: botVariable, Secret: true, Check: checkBotToken},
			{Key: "appToken", Flags: []string{"app-token"}, Label: "App-level token", Variable: appVariable, Secret: true, Check: checkAppToken},
		},
		Contact: "Now open {name} under Apps in Slack, and write to it in its Messages tab.",
	}
}

func checkBotToken(token string) error { return checkPrefix(token, botPrefix) }

func checkAppToken(token string) error { return checkPrefix(token, appPrefix) }

func checkPrefix(token, prefix string) error {
	if !strings.HasPrefix(token, prefix) {
		return errors.New("this token starts with " + prefix)
	}
	return nil
}
