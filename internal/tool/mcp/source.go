package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/chela-agent/chela/internal/base/picture"
	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/guard/outsider"
	"github.com/chela-agent/chela/internal/tool"
)

// maxImages bounds the images of one result. The parts of a long picture may go past it, as they belong together.
const maxImages = 5

// A Source gives each run an entry for each configured server, and starts none until it is used.
type Source struct {
	Config  *config.Config
	Version string // of chela

	once    sync.Once
	servers *Servers
}

// Tools is the [tool.Source].
func (s *Source) Tools(run *tool.Run) (entries []tool.Tool) {
	s.once.Do(func() { s.servers = Load(s.Config, s.Version) })
	if s.servers == nil { // it is closed
		return nil
	}
	for _, err := range s.servers.Faults {
		run.Faults = append(run.Faults, err.Error())
	}
	for _, server := range s.servers.All {
		entries = append(entries, server.Entry(run.Outsiders))
	}
	return entries
}

// Close ends the servers that were started.
func (s *Source) Close() error {
	s.once.Do(func() {})
	if s.servers == nil {
		return nil
	}
	return s.servers.Close()
}

// ForOwner makes an Error a [tool.OwnerError].
func (*Error) ForOwner() {}

// Entry returns the one entry that stands for all of the server's tools. Each call is put to the guard that guardOf gives.
func (s *Server) Entry(guardOf func(tool string) outsider.Guard) tool.Tool {
	return tool.Group(s.Prefix, "list this MCP server's tools", func(ctx context.Context) ([]tool.Tool, error) {
		found, err := s.Tools(ctx)
		members := make([]tool.Tool, len(found))
		for i, t := range found {
			run := func(ctx context.Context, arguments json.RawMessage, maxTokens int) (tool.Result, error) {
				if err := t.confirm(ctx, guardOf(t.Name), string(arguments)); err != nil {
					return tool.Result{}, err
				}
				return t.run(ctx, arguments, maxTokens)
			}
			members[i] = tool.External(t.Name, t.Description, t.Schema, t.Closed, run)
			members[i].ReadOnly = t.ReadOnly
		}
		return members, err
	})
}

// confirm puts a call to the guard. Even a tool that changes nothing may request an address that it is given.
func (t Tool) confirm(ctx context.Context, guard outsider.Guard, arguments string) error {
	if t.ReadOnly {
		return guard.ConfirmAddresses(ctx, arguments)
	}
	return guard.Confirm(ctx, outsider.Act{
		What: "call " + t.Name, Detail: arguments,
		Instead: "It was not called, as its server does not mark it read-only. The owner can exempt it in tools.outsiders.allow.",
	})
}

func (t Tool) run(ctx context.Context, arguments json.RawMessage, maxTokens int) (tool.Result, error) {
	answer, err := t.Call(ctx, arguments)
	if err != nil {
		return tool.Result{}, err
	}
	result := toResult(ctx, answer.Parts, maxTokens)
	result.Outside = outsider.Tool(t.Name)
	if answer.Failed {
		return tool.Result{Outside: result.Outside}, errors.New(result.Text)
	}
	return result, nil
}

func toResult(ctx context.Context, parts []Part, maxTokens int) (result tool.Result) {
	var lines []string
	for _, part := range parts {
		if len(part.Data) == 0 {
			lines = append(lines, part.Text)
			continue
		}
		var fitted picture.Fitted
		err := fmt.Errorf("a result holds %d images at most", maxImages)
		if len(result.Images) < maxImages {
			fitted, err = picture.Fit(ctx, part.Data)
		}
		if err != nil {
			lines = append(lines, fmt.Sprintf("[%d bytes of %.80s left out: %v]", len(part.Data), cmp.Or(part.MediaType, "data"), err))
			continue
		}
		lines = append(lines, fmt.Sprintf("[image %d]%s", len(result.Images)+1, fitted.Note))
		result.Images = append(result.Images, fitted.Images...)
	}
	result.Text = tool.Clip(cmp.Or(strings.Join(lines, "\n"), "[empty]"), maxTokens)
	return result
}
