package files

import (
	"bytes"
	"errors"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/chela-agent/chela/internal/base/textfile"
	"github.com/chela-agent/chela/internal/guard/fileaccess"
	"github.com/chela-agent/chela/internal/tool"
	"github.com/chela-agent/chela/llm"
	"github.com/chela-agent/chela/prompt"
)

// injectedFiles spares the model a second copy of a file that its system prompt holds. Many workspaces order it to read those.
type injectedFiles struct{ run *tool.Run }

// pointTo returns a line that sends the model to its system prompt, if that holds all that it asks to read,
// exactly as the file is now. Otherwise the line is "", and the reader gives the file from its start.
func (in injectedFiles) pointTo(target string, file io.Reader, lines tool.Range) (line string, whole io.Reader) {
	f, found := in.find(target)
	if !found || lines.Offset > 1 || lines.Column > 1 || lines.Limit > 0 && lines.Limit <= strings.Count(f.Content, "\n") {
		return "", file
	}
	line = "[" + f.Name + " is unchanged. All of it is in your system prompt, under Project Context.]"
	if len(f.Content) <= len(line) || in.saidInThisTurn(line) { // A model that asks again has not found it there.
		return "", file
	}
	// Saved as UTF-16 with CRLF, a file of line ends is four times the size of its text.
	var saved bytes.Buffer
	_, err := io.CopyN(&saved, file, int64(4*len(f.Content)+len("BOM")))
	whole = io.MultiReader(bytes.NewReader(saved.Bytes()), file)
	if !errors.Is(err, io.EOF) { // The file has grown, or the caller is about to meet the same error.
		return "", whole
	}
	if text, err := textfile.Decode(saved.Bytes()); err != nil || text.Content != f.Content {
		return "", whole
	}
	return line, whole
}

// find returns the bootstrap file at a path, if the system prompt that the model was sent has all of it, unaltered.
// While the cache is warm, that prompt can be older than the turn's own.
func (in injectedFiles) find(target string) (prompt.File, bool) {
	for i, injected := range in.run.Turn.Prompt().Files {
		f := in.run.Env.Files[i]
		if f.Missing || f.Virtual || fileaccess.RealPath(filepath.Join(in.run.Agent.Workspace, f.Path)) != target {
			continue
		}
		whole := strings.TrimLeftFunc(injected.Text, unicode.IsSpace) == strings.TrimSpace(f.Content)
		return f, whole && strings.Contains(in.run.Conversation.Window.Head.System(), injected.Block())
	}
	return prompt.File{}, false
}

func (in injectedFiles) saidInThisTurn(line string) bool {
	for _, e := range slices.Backward(in.run.Conversation.Window.Entries) {
		if e.Role == llm.User || e.Text == line {
			return e.Role == llm.ToolResult
		}
	}
	return false
}
