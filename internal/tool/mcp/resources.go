package mcp

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// resourceTools reach a server's resources, under the filter and the policy of any other tool.
func resourceTools() []Tool {
	return []Tool{{
		own: "resources_list", Description: "List the server's resources.",
		Schema: json.RawMessage(`{"type":"object"}`), Closed: true, send: listResources,
	}, {
		own: "resources_read", Description: "Read a resource by its URI.",
		Schema: json.RawMessage(`{"type":"object","properties":{"uri":{"type":"string"}},"required":["uri"]}`), Closed: true, send: readResource,
	}}
}

func listResources(ctx context.Context, session *sdk.ClientSession, _ json.RawMessage) (Result, error) {
	resources, err := collect(session.Resources(ctx, nil))
	if err != nil {
		return Result{}, err
	}
	templates, err := collect(session.ResourceTemplates(ctx, nil))
	if err != nil && !isRefusal(err) { // many servers have no such method
		return Result{}, err
	}
	var result Result
	for _, t := range templates {
		result.say(reference(t.URITemplate, t.Name, t.Description))
	}
	for _, r := range resources {
		result.say(reference(r.URI, r.Name, r.Description))
	}
	return result, nil
}

func readResource(ctx context.Context, session *sdk.ClientSession, arguments json.RawMessage) (Result, error) {
	var in struct {
		URI string `json:"uri"`
	}
	if json.Unmarshal(arguments, &in) != nil {
		return failed("uri must be a string"), nil
	}
	read, err := session.ReadResource(ctx, &sdk.ReadResourceParams{URI: in.URI})
	if err != nil {
		return Result{}, err
	}
	if read.NeedsInput() {
		return failed(needsInput), nil
	}
	var result Result
	for _, contents := range read.Contents {
		result.addResource(contents)
	}
	return result, nil
}

func reference(uri, name, description string) string {
	return strings.TrimSuffix(fmt.Sprintf("%s (%s): %s", uri, name, description), ": ")
}
