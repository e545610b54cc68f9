package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"maps"
	"slices"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// maxListed bounds a list of tools or resources, over all its pages.
const maxListed = 10_000

// A Tool is one that a server has.
type Tool struct {
	Name        string // with the server's prefix
	Description string
	Schema      json.RawMessage
	// Closed says that it takes only the properties that Schema lists, even if Schema does not say so.
	Closed bool
	// ReadOnly says that its server marks it as one that changes nothing.
	ReadOnly bool

	originalName string // the server's name for it
	server       *Server
	connection   *connection
	send         func(ctx context.Context, session *sdk.ClientSession, arguments json.RawMessage) (Result, error)
}

// Call sends the arguments, a JSON object, once. If ctx ends first, the server is told to stop.
func (t Tool) Call(ctx context.Context, arguments json.RawMessage) (Result, error) {
	calling, stop := t.connection.withTimeout(ctx, t.server.settings.requestTimeout(), "requestTimeoutMs")
	defer stop()
	result, err := t.send(calling, t.connection.session, arguments)
	err = withCause(calling, err)
	switch {
	case err == nil:
		return result, nil
	case ctx.Err() != nil:
		return Result{}, context.Cause(ctx)
	case needsSignIn(err):
		return Result{}, fmt.Errorf("%s did not run: %w", t.Name, t.server.failure(err, t.connection))
	case isServerError(err):
		return failed(err.Error()), nil
	case t.connection.lifetime.Err() != nil: // chela closed the connection.
		err = context.Cause(t.connection.lifetime)
	default:
		err = t.server.failure(err, t.connection)
	}
	return Result{}, fmt.Errorf("%s may or may not have run, and was not sent again: %w", t.Name, err)
}

func (s *Server) list(ctx context.Context, conn *connection) (tools []Tool, err error) {
	can := cmp.Or(conn.session.InitializeResult().Capabilities, &sdk.ServerCapabilities{})
	listed, err := collect(conn.session.Tools(ctx, nil))
	if err != nil && (can.Tools != nil || !isServerError(err)) {
		return nil, err
	}
	for _, t := range listed {
		tools = append(tools, fromSDK(t))
	}
	if can.Resources != nil {
		tools = append(tools, resourceTools()...)
	}
	for i := range tools {
		tools[i].server, tools[i].connection = s, conn
	}
	return tools, nil
}

func fromSDK(t *sdk.Tool) Tool {
	return Tool{
		originalName: t.Name, Description: cmp.Or(t.Description, t.Title), Schema: schemaText(t.InputSchema),
		ReadOnly: t.Annotations != nil && t.Annotations.ReadOnlyHint,
		send: func(ctx context.Context, session *sdk.ClientSession, arguments json.RawMessage) (Result, error) {
			result, err := session.CallTool(ctx, &sdk.CallToolParams{Name: t.Name, Arguments: arguments})
			if err != nil {
				return Result{}, err
			}
			return resultOf(result), nil
		},
	}
}

func schemaText(schema any) json.RawMessage {
	members, _ := schema.(map[string]any)
	if members == nil {
		return json.RawMessage(`{"type":"object"}`)
	}
	members = maps.Clone(members) // the SDK may have it in a cache
	delete(members, "$schema")    // of no use to a model
	return json.RawMessage(jsonText(members))
}

// assignNames filters the tools and names them. A name does not depend on the server's
// order, and one that needs no mapping is not lost to one that does.
func (s *Server) assignNames(tools []Tool, wanted func(string) bool) []Tool {
	tools = slices.DeleteFunc(tools, func(t Tool) bool { return !wanted(t.originalName) })
	slices.SortStableFunc(tools, func(a, b Tool) int { return cmp.Compare(a.originalName, b.originalName) })
	free := newNames(maxToolName - len(s.Prefix))
	for _, mapped := range []bool{false, true} {
		for i, t := range tools {
			name := sanitizeName(t.originalName, "tool")
			if mapped == (name != t.originalName || len(name) > free.limit) {
				tools[i].Name = s.Prefix + free.claim(name)
			}
		}
	}
	return tools
}

// collect gathers the pages of a list.
func collect[T any](items iter.Seq2[*T, error]) (all []*T, err error) {
	for item, err := range items {
		switch {
		case err != nil:
			return nil, err
		case len(all) == maxListed:
			return nil, fmt.Errorf("it lists over %d entries", maxListed)
		case item != nil:
			all = append(all, item)
		}
	}
	return all, nil
}
