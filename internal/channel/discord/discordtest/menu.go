package discordtest

import (
	"cmp"
	"encoding/json"
	"net/http"
	"regexp"
	"slices"
	"time"
)

// application is the id of the bot's application, which need not be the bot's own.
const application = "990"

var commandName = regexp.MustCompile(`^[a-z0-9_-]{1,32}$`)

// routeMenu's endpoints use up no fault that a test has queued, since a gateway calls them at a time of its own.
func (s *Server) routeMenu(mux *http.ServeMux) {
	for route, handle := range map[string]func(*http.Request) any{
		"GET /api/v9/oauth2/applications/@me":                   s.describeApplication,
		"PUT /api/v9/applications/" + application + "/commands": s.setCommands,
	} {
		mux.HandleFunc(route, func(w http.ResponseWriter, r *http.Request) {
			defer s.lock()()
			if r.Header.Get("Authorization") != "Bot "+s.rules.Token {
				s.respond(w, refusal(http.StatusUnauthorized, 0, "401: Unauthorized"))
				return
			}
			s.respond(w, handle(r))
		})
	}
}

func (s *Server) describeApplication(*http.Request) any {
	flags := 0
	if s.rules.ContentAllowed {
		flags = 1 << 19
	}
	return object{"id": application, "name": "Chela", "flags": flags}
}

func (s *Server) setCommands(r *http.Request) any {
	var commands []struct{ Name, Description string }
	if json.NewDecoder(r.Body).Decode(&commands) != nil || len(commands) > 100 {
		return refusal(http.StatusBadRequest, 50035, "Invalid Form Body")
	}
	var names []string
	for _, c := range commands {
		if !commandName.MatchString(c.Name) || !within(c.Description, 100) || slices.Contains(names, c.Name) {
			return refusal(http.StatusBadRequest, 50035, "Invalid Form Body")
		}
		names = append(names, c.Name)
	}
	s.log.Commands = names
	return []object{}
}

// UseCommand delivers a slash command in a channel, by Ann if from is empty. Options is their JSON.
func (s *Server) UseCommand(from, channel, name, options string) {
	defer s.lock()()
	s.interact(from, object{"type": 2, "channel_id": channel, "data": object{"name": name, "options": json.RawMessage(options)}}, channel)
}

// interact completes an interaction, and delivers it.
func (s *Server) interact(from string, o object, channel string) {
	id := s.newID()
	s.interactions[id] = interaction{token: "token" + id, at: time.Now()}
	o["id"], o["token"] = id, "token"+id
	if person := user(cmp.Or(from, Ann), false); inGuild(channel) {
		o["guild_id"], o["member"] = Guild, object{"user": person}
	} else {
		o["user"] = person
	}
	s.dispatch("INTERACTION_CREATE", o)
}
