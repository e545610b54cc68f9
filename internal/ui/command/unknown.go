package command

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/guard/policy"
)

// commandForm matches a text that starts like a command. A path of several parts does not.
var commandForm = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\s*/(\p{L}[\p{L}\p{N}_-]{0,63})(?::|\s|$)`) })

// forTheModel are the names that are no command of anyone's: the top folders, with which a sentence
// can start, and the greeting that some services send when a chat is opened.
const forTheModel = "start applications bin boot data dev etc home lib library media mnt opt " +
	"proc root run srv sys tmp users usr var volumes"

// errNotForUs is an unknown command from a guest among other people, which is most likely for another bot.
var errNotForUs = errors.New("the command is not chela's")

// resolve settles a message that starts like a command, and is none of chela's. It has the model follow a skill of that name, or leaves
// it to the model if the owner has taught it that command. Any other is refused, since the model could only guess, at the price of a turn.
func resolve(ctx context.Context, s *agent.Session, m *agent.Message) error {
	if !strings.HasPrefix(strings.TrimSpace(m.Text), "/") { // Most messages are spared compiling the pattern.
		return nil
	}
	match := commandForm().FindStringSubmatch(m.Text)
	if match == nil || m.Stateless || m.Skill != "" || slices.Contains(strings.Fields(forTheModel), strings.ToLower(match[1])) {
		return nil
	}
	name, input := match[1], strings.TrimSpace(m.Text[len(match[0]):])
	usable, others := skillCommands(s)
	all := slices.Concat(usable, others)
	i := slices.IndexFunc(all, func(c skillCommand) bool {
		return strings.EqualFold(c.Name, name) || strings.EqualFold(c.command, strings.ReplaceAll(name, "-", "_"))
	})
	if i >= 0 {
		if s.Audience.Owner { // A guest's words stay a request, which the model may meet with the skill.
			m.Skill, m.Text = all[i].Name, input
		}
		return nil
	}
	preview, err := s.Preview(ctx, "")
	if err != nil {
		return err
	}
	if isTaught(preview, name) {
		return nil
	}
	if !s.Audience.Owner && s.Audience.Key.Kind == policy.Group {
		return errNotForUs
	}
	return Misuse(fmt.Sprintf("there is no command /%s; %s", name, alternative(s, strings.ToLower(name))))
}

// isTaught reports whether the model would know the command: from the owner's files, a skill's description or the conversation.
func isTaught(preview agent.Preview, name string) bool {
	mention := regexp.MustCompile(`(?i)(?:^|[^\p{L}\p{N}/.~<}])/` + regexp.QuoteMeta(name) + `(?:$|[^\p{L}\p{N}/_-])`)
	texts := []string{preview.Draft.Prompt.Text}
	for _, m := range preview.Request.Messages {
		texts = append(texts, m.Text)
	}
	return slices.ContainsFunc(texts, mention.MatchString)
}

// alternative says what does the work of a command that chela lacks.
func alternative(s *agent.Session, name string) string {
	const general = "/help lists them. To put this to the model, leave the slash out"
	if !s.Audience.Owner {
		return general
	}
	for _, alias := range s.Runtime.Config.Models.Aliases() {
		if strings.EqualFold(alias.Name, name) {
			return "use /model " + alias.Name
		}
	}
	switch name {
	case "config", "debug", "allowlist", "activation", "send", "exec":
		return "ask me for the change in words, and I will put it in the config"
	case "update", "bash", "loop", "learn", "goal", "export", "btw", "side":
		return "ask me for that in words"
	case "steer", "tell":
		return "just write: a message that comes while I work is seen at my next step"
	case "fast":
		return "use /think off, or pick a faster model from /models"
	case "login":
		return "run `chela login` on the gateway's machine"
	case "tts", "voice", "plugins", "acp", "dreaming", "trace":
		return "chela does not have that feature"
	}
	return general
}
