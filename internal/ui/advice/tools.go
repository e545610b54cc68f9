package advice

import (
	"regexp"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/setup/shim"
	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/prompt"
	"github.com/chela-agent/chela/workspace"
)

const (
	// openClawTools are those that a workspace which was written for OpenClaw may count on.
	openClawTools = " agents_list browser canvas cron gateway image image_generate memory_get memory_search message music_generate nodes pdf" +
		" session_status sessions_history sessions_list sessions_send sessions_spawn sessions_yield subagents tts video_generate" +
		" web_fetch web_search "
	// toolMention matches a name that only a tool has, or an ordinary word that is plainly used as a tool's name.
	toolMention = "(?:^|[^\\w/.-])([a-z]+_[a-z]+)(?:$|[^\\w/.-]|\\.(?: |$))|`([a-z]+)` +(?:tool\\b|工具)|\\bthe ([a-z]+) tool\\b|" +
		"(?:^ *|`)([a-z]+)(?: +action[=:]|\\(action)"
	// openClawCommand matches a command line of OpenClaw's, in code.
	openClawCommand = "(?:^ *(?:\\$ )?|`|&& )(openclaw|clawdbot) ([a-z]+)"
	// warnings show that a line warns against a tool, or knows that it may be missing.
	warnings = "never|don't|do not|not available|unavailable|disabled|no longer|instead of|if you have|if available|不要|禁止|不可用"
)

// A toolbox is what the agent has to work with.
type toolbox struct {
	offered []prompt.Tool
	known   []string // withheld ones too
}

// missing finds the mentions of OpenClaw's tools and commands that the agent lacks. Any other name could be a program's or a server's.
func (t toolbox) missing(files []file) []Finding {
	var found mentions
	mention, command := regexp.MustCompile(toolMention), regexp.MustCompile(openClawCommand)
	for _, f := range files {
		for _, l := range f.lines {
			// Outside its code blocks, a memory file tells of what was done, and gives no orders.
			if containsAny(l.plain(), warnings) || l.block == 0 && strings.EqualFold(f.name, workspace.Memory) {
				continue
			}
			for _, match := range mention.FindAllStringSubmatch(l.text, -1) {
				if name := strings.Join(match[1:], ""); t.lacks(name) {
					found.add(t.finding(f.name, name), l.number)
				}
			}
			if slices.ContainsFunc(command.FindAllStringSubmatch(l.text, -1), isUnanswered) && isLocalCode(l) {
				found.add(openClawFinding(f.name), l.number)
			}
		}
	}
	return found
}

// isUnanswered reports whether a match of [openClawCommand] is a command that chela does not answer.
func isUnanswered(match []string) bool { return match[1] != "openclaw" || !shim.Answers(match[2]) }

// isLocalCode reports whether a line has code that is meant for this machine.
func isLocalCode(l line) bool {
	return (l.block != 0 || strings.Contains(l.text, "`")) && !containsAny(l.plain(), elsewhere)
}

func openClawFinding(file string) Finding {
	return Finding{
		Kind: MissingTool, File: file, Subject: "openclaw",
		Text: "runs a command of OpenClaw's that has no equivalent; `chela help` lists chela's commands",
		wasted: func(e store.AuditEvent) bool {
			return e.Tool == "exec" && e.Outcome != store.Done && strings.Contains(e.Input, `"openclaw `)
		},
	}
}

// lacks leaves out the message tool, which a run has only while a chat service is set up and the gateway runs.
func (t toolbox) lacks(name string) bool {
	isOffered := slices.ContainsFunc(t.offered, func(offered prompt.Tool) bool { return offered.Name == name })
	return !isOffered && name != "message" && strings.Contains(openClawTools, " "+name+" ")
}

func (t toolbox) finding(file, name string) Finding {
	why := "which chela does not have"
	switch {
	case slices.Contains(t.known, name):
		why = "which is withheld; `chela policy explain` says why"
	case name == "web_search" || name == "web_fetch" || strings.HasPrefix(name, "memory_"):
		why = "which is not set up"
	}
	return Finding{
		Kind: MissingTool, File: file, Subject: name, Text: "names the tool " + name + ", " + why,
		wasted: func(e store.AuditEvent) bool { return e.Tool == name && e.Outcome != store.Done },
	}
}
