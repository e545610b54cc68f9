// Package matrix describes Matrix, to which the program in bridges/matrix connects.
package matrix

import (
	"errors"
	"strings"

	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/channel/bridge"
)

// maxIDBytes is less than Matrix allows, so that a session key has room for a room's id and a thread's.
const maxIDBytes = 200

// Service describes Matrix.
func Service() channel.Service {
	return bridge.Service(bridge.Definition{
		Program:  "chela-matrix",
		Install:  "CGO_ENABLED=0 go -C bridges/matrix build -tags goolm -o ~/go/bin/chela-matrix",
		Settings: readSettings,
		Service: channel.Service{
			Name:        "matrix",
			Keys:        keys{},
			TargetForms: `"@user:server", "!room:server" or "#alias:server"`,
			ParseTarget: parseTarget,
			IsOwnID:     isID,
			FindRoom:    findRoom,
			Traits:      channel.Traits{CommandHint: "If your app keeps it for itself, start it with two slashes."},
			Setup:       setup(),
		},
	})
}

func setup() channel.Setup {
	return channel.Setup{
		Title:   "Matrix",
		Summary: "an account for the bot, on any homeserver",
		Steps: []string{
			"Register an account for the bot, apart from your own, and have its password at hand.",
			"If the app that you registered it in gave you a recovery key, have that too. It lets chela verify its device.",
		},
		Inputs: []channel.Input{
			{
				Key: "homeserver", Flags: []string{"homeserver"}, Variable: "MATRIX_HOMESERVER",
				Label: "Homeserver, such as https://matrix.org", Check: func(text string) error { return checkHomeserver(text, false) },
			},
			{
				Key: "accessToken", Flags: []string{"access-token"}, Variable: "MATRIX_ACCESS_TOKEN",
				Label: "Access token, unless you sign in with the password", Secret: true, Optional: true,
			},
			{
				Key: "userId", Flags: []string{"user-id"}, Variable: "MATRIX_USER_ID",
				Label: "The bot's user id", Unless: "accessToken", Check: checkUserID,
			},
			{
				Key: "password", Flags: []string{"password"}, Variable: "MATRIX_PASSWORD",
				Label: "The bot's password", Secret: true, Unless: "accessToken",
			},
			{Key: "recoveryKey", Flags: []string{"recovery-key"}, Label: "The bot's recovery key", Secret: true, Optional: true},
		},
		Contact: "From your own Matrix account, start a direct chat with {name} and write to it.",
	}
}

func checkUserID(text string) error {
	if !isUser(text) {
		return errors.New("want a full user id, such as @bot:example.org")
	}
	return nil
}

// isID reports whether text is the id of a user, a room or an event. That of a newer room or event has no server.
func isID(text string) bool { return isUser(text) || hasSigil(text, '!') || hasSigil(text, '$') }

func isUser(text string) bool { return hasSigil(text, '@') && hasServer(text) }

func isAlias(text string) bool { return hasSigil(text, '#') && hasServer(text) }

func hasServer(text string) bool {
	_, server, _ := strings.Cut(text, ":")
	return server != ""
}

// hasSigil reports whether text starts with a sigil, and can stand in a session key without changing how that is read.
func hasSigil(text string, sigil byte) bool {
	return len(text) > 1 && len(text) <= maxIDBytes && text[0] == sigil && bridge.IsID(text)
}

// parseTarget takes a chat's kind from its sigil. A room is direct only if the target says so, and the bridge then checks that.
func parseTarget(chat channel.Chat) (channel.Chat, bool) {
	switch {
	case isUser(chat.ID):
		chat.Kind = channel.Direct
	case !hasSigil(chat.ID, '!') && !isAlias(chat.ID):
		return chat, false
	case chat.Kind != channel.Direct:
		chat.Kind = channel.Group
	}
	return chat, chat.Thread == "" || hasSigil(chat.Thread, '$')
}

// findRoom looks a room up by its id or its alias. The bridge gives an alias as the chat's name only if the homeserver confirms it.
func findRoom(rules channel.RoomRules, chat channel.Chat) (channel.RoomEntry, error) {
	own := channel.RoomTable{}
	for key, entry := range rules.Groups {
		if entry.Account != "" && !strings.EqualFold(entry.Account, chat.Account) {
			continue
		}
		if entry.AutoReply != nil {
			entry.RequireMention = new(!*entry.AutoReply)
		}
		own[key] = entry
	}
	key := chat.ID
	if _, listed := own[key]; !listed && isAlias(chat.Name) {
		key = chat.Name
	}
	room, found := own.Find(key)
	if !found && rules.NeedsListing() {
		return room, rules.Unlisted(chat.ID, "groups")
	}
	return room, nil
}
