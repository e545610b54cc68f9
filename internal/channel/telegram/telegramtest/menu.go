package telegramtest

import (
	"encoding/json"
	"net/http"
	"regexp"
	"unicode/utf8"
)

var commandName = regexp.MustCompile(`^[a-z0-9_]{1,32}$`)

// setMyCommands uses up no fault that a test has queued, since a gateway calls it at a time of its own.
func (s *Server) setMyCommands(r *http.Request) *refusal {
	var commands []struct{ Command, Description string }
	if json.Unmarshal([]byte(r.FormValue("commands")), &commands) != nil {
		return badRequest("can't parse commands JSON object")
	}
	if len(commands) > 100 {
		return badRequest("BOT_COMMANDS_TOO_MUCH")
	}
	var scope struct {
		Chat json.Number `json:"chat_id"`
	}
	_ = json.Unmarshal([]byte(r.FormValue("scope")), &scope) // Without one, the menu is for every chat.
	menu := Menu{Chat: scope.Chat.String()}
	for _, c := range commands {
		if !commandName.MatchString(c.Command) {
			return badRequest("BOT_COMMAND_INVALID")
		}
		if c.Description == "" || utf8.RuneCountInString(c.Description) > 256 {
			return badRequest("BOT_COMMAND_DESCRIPTION_INVALID")
		}
		menu.Commands = append(menu.Commands, c.Command)
	}
	s.log.Menus = append(s.log.Menus, menu)
	return nil
}

// A Menu is the commands that the bot has set for a chat, or with no Chat, for all.
type Menu struct {
	Chat     string
	Commands []string
}
