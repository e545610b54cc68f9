package outsider

import (
	"encoding/json"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/chela-agent/chela/llm"
	"github.com/chela-agent/chela/prompt"
	"github.com/chela-agent/chela/window"
)

// The sources that several packages name.
const (
	Search        = "search results"
	Forward       = "a forwarded message"
	Quote         = "a quoted message"
	AnotherPerson = "another person's message"
	SharedJob     = "a job that was made in a shared chat"
	Command       = "a command's output from the network"
)

// webWrapper starts the tag in which the web tools enclose what they got.
const webWrapper = "<untrusted-"

// Page names a page as a source.
func Page(address string) string {
	if a, ok := parseAddress(address); ok {
		return "a page of " + a.host
	}
	return "a web page"
}

// Tool names the result of an MCP tool as a source.
func Tool(name string) string { return "a result of " + name }

// infer returns the mark that an entry would have had, if an earlier version stored it.
func infer(it item, isOwner func(string) bool) *window.Outside {
	var source string
	switch {
	case it.Role == llm.User:
		source = inferFromMessage(it.Entry, isOwner)
	case it.Role == llm.ToolResult && (!it.Failed || strings.Contains(it.Text, webWrapper)):
		source = inferFromCall(it.call)
	}
	if source == "" {
		return nil
	}
	return &window.Outside{Source: source}
}

func inferFromCall(call llm.ToolCall) string {
	switch {
	case call.Name == "web_fetch":
		return Page(argumentsOf(call).URL)
	case call.Name == "web_search":
		return Search
	case call.Name == "exec":
		return Guess(call, "")
	case isMCP(call.Name):
		return Tool(call.Name)
	}
	return ""
}

// isMCP reports whether a name is that of an MCP server's tool, and not that of the server's list of them.
func isMCP(name string) bool {
	_, member, _ := strings.Cut(name, "__")
	return member != "" && member != "*"
}

func inferFromMessage(e window.Entry, isOwner func(string) bool) string {
	switch {
	case e.Tag == "untrusted":
		return SharedJob
	case e.Tag != "":
		return ""
	case strings.Contains(e.Text, "[forwarded from: "):
		return Forward
	case isOwner != nil && slices.ContainsFunc(sendersOf(e), func(id string) bool { return !isOwner(id) }):
		return AnotherPerson
	}
	return ""
}

// sendersOf returns the ids in a message's stamp and, if it joins several messages, in the header of each.
func sendersOf(e window.Entry) (ids []string) {
	headers := []string{e.Sender()}
	for line := range strings.Lines(e.Text) {
		if header, _, closed := strings.Cut(line, "] "); closed && strings.HasPrefix(header, "[") && strings.Contains(header, "#") {
			headers = append(headers, header)
		}
	}
	for _, header := range headers {
		if _, rest, found := strings.Cut(header, "from "); found {
			id, _, _ := strings.Cut(rest, " ")
			ids = append(ids, strings.Trim(id, `"`))
		}
	}
	return ids
}

// networkClients are programs whose output is what a server said.
var networkClients = []string{"curl", "wget", "http", "https", "xh", "lynx", "w3m", "links", "gh", "glab", "yt-dlp", "himalaya", "gog"}

// Guess returns the source of a result that its tool could not mark, or "". That is the output of a command outside
// the container, where no gate sees its connections, and a page read back that was stored before there were marks.
func Guess(call llm.ToolCall, result string) string {
	switch {
	case call.Name == "exec" && looksNetworked(argumentsOf(call).Command):
		return Command
	case call.Name == "read" && strings.HasPrefix(result, webWrapper):
		return Page("")
	}
	return ""
}

// looksNetworked reports whether a command runs a network client, or gives a program an address, other than for this machine.
func looksNetworked(command string) bool {
	local := strings.Contains(command, "localhost") || strings.Contains(command, "127.0.0.1")
	remote := slices.ContainsFunc(addressesIn(command), func(text string) bool {
		a, ok := parseAddress(text)
		return ok && a.host != "localhost" && a.host != "127.0.0.1"
	})
	if local && !remote {
		return false
	}
	for simple := range strings.FieldsFuncSeq(command, func(r rune) bool { return strings.ContainsRune(";|&()`\n", r) }) {
		words := slices.DeleteFunc(strings.FieldsFunc(simple, unicode.IsSpace), func(word string) bool { return strings.Contains(word, "=") })
		if len(words) == 0 {
			continue
		}
		program := path.Base(words[0])
		onlyText := slices.Contains([]string{"echo", "printf", "grep", "rg", "sed", "git", "cat"}, program)
		if slices.Contains(networkClients, program) || !onlyText && strings.Contains(simple, "://") {
			return true
		}
	}
	return false
}

// arguments are those of chela's own tools that this package reads.
type arguments struct {
	URL     string `json:"url"`
	Command string `json:"command"`
	// These are the browser's.
	Action    string `json:"action"`
	TargetURL string `json:"targetUrl"`
}

func argumentsOf(call llm.ToolCall) (a arguments) {
	_ = json.Unmarshal([]byte(call.Arguments), &a) // A call that cannot be read did nothing.
	return a
}

// unwrap turns a call through the dispatcher into the call that it made.
func unwrap(call llm.ToolCall) llm.ToolCall {
	if call.Name != prompt.DispatchTool {
		return call
	}
	var in struct {
		Name      string          `json:"name"`
		Arguments json.RawMessage `json:"arguments"`
	}
	if json.Unmarshal([]byte(call.Arguments), &in) != nil {
		return call
	}
	var inner string
	if json.Unmarshal(in.Arguments, &inner) != nil {
		inner = string(in.Arguments)
	}
	if inner != "" {
		call.Name, call.Arguments = in.Name, inner
	}
	return call
}
