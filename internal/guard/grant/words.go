package grant

import (
	"strings"

	"github.com/chela-agent/chela/internal/base/shellquote"
	"github.com/chela-agent/chela/internal/guard/address"
)

// AddCommands returns the command lines that give grants to an agent. An action has none.
func AddCommands(agentID string, grants []Grant) []string {
	var commands []string
	for _, g := range grants {
		if g.Kind == Action {
			continue
		}
		words := []string{"chela grants add", string(g.Kind), quote(g.Target)}
		if g.Kind == Command {
			words = append(words[:2], g.commandWords()...)
		}
		if g.Skill != "" {
			words = append(words, "--skill", quote(g.Skill))
		}
		if g.ReadOnly {
			words = append(words, "--read-only")
		}
		if g.NoUndo {
			words = append(words, "--no-undo")
		}
		if g.RunsLater {
			words = append(words, "--force")
		}
		if name, _ := splitHost(g.Target); g.Local && !address.IsLocal(name) {
			words = append(words, "--local")
		}
		commands = append(commands, strings.Join(words, " ")+agentFlag(agentID))
	}
	return commands
}

// AddSkillCommand returns the command line that gives an agent all that a skill names.
func AddSkillCommand(agentID, skill string) string {
	return "chela grants add skill " + quote(skill) + agentFlag(agentID)
}

// AddJobCommand returns the command line that gives a job all that it names.
func AddJobCommand(jobID string) string { return "chela grants add job " + quote(jobID) }

func agentFlag(agentID string) string {
	if agentID == "main" {
		return ""
	}
	return " --agent " + quote(agentID)
}

// quote returns text as one word of a POSIX shell.
func quote(text string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./:@+,"
	if text != "" && strings.Trim(text, plain) == "" {
		return text
	}
	return shellquote.Single(text)
}
