package tool

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/chela-agent/chela/internal/tool/mcp"
)

// maxImages bounds those of one result.
const maxImages = 5

// MCP returns the one entry, named server__*, that stands for all of a server's
// tools. What they are is not asked until the model wants one.
func MCP(server *mcp.Server) Tool {
	return Tool{
		Name:    server.Prefix + "*",
		Summary: "list this MCP server's tools",
		members: func(ctx context.Context) ([]Tool, error) {
			found, err := server.Tools(ctx)
			members := make([]Tool, len(found))
			for i, t := range found {
				members[i] = mcpTool(t)
			}
			return members, err
		},
	}
}

func (t Tool) member(ctx context.Context, name string) (Tool, error) {
	members, err := t.members(ctx)
	for _, member := range members {
		if member.Name == name {
			return member, nil
		}
	}
	return Tool{}, cmp.Or(err, fmt.Errorf("there is no tool %.80q; %s lists those of that server", name, t.Name))
}

func mcpTool(t mcp.Tool) Tool {
	return Tool{Name: t.Name, Description: t.Description, given: t.Schema, run: func(ctx context.Context, arguments string, room int) (Result, error) {
		object, err := mcpArguments(t, arguments)
		if err != nil {
			return Result{}, errors.New(clip(fmt.Sprintf("%v; the parameters are %s", err, t.Schema), room))
		}
		answer, err := t.Call(ctx, object)
		if err != nil {
			return Result{}, err
		}
		result := mcpResult(answer.Parts, room)
		if answer.Failed {
			return Result{}, errors.New(result.Text)
		}
		return result, nil
	}}
}

func mcpResult(parts []mcp.Part, room int) (result Result) {
	var lines []string
	for _, part := range parts {
		if len(part.Data) == 0 {
			lines = append(lines, part.Text)
			continue
		}
		image, err := NewImage(part.Data)
		if err == nil && len(result.Images) == maxImages {
			err = fmt.Errorf("a result holds %d images at most", maxImages)
		}
		if err != nil {
			lines = append(lines, fmt.Sprintf("[%d bytes of %.80s left out: %v]", len(part.Data), cmp.Or(part.MediaType, "data"), err))
			continue
		}
		result.Images = append(result.Images, image)
		lines = append(lines, fmt.Sprintf("[image %d]", len(result.Images)))
	}
	result.Text = clip(cmp.Or(strings.Join(lines, "\n"), "[empty]"), room)
	return result
}

// clip fits a text that cannot be paged, and says what was lost.
func clip(text string, room int) string {
	if shown := fit(text, room); shown != text {
		return fmt.Sprintf("%s\n[cut: the first %d of %d bytes]", shown, len(shown), len(text))
	}
	return text
}
