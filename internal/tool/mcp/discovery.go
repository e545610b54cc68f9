package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"github.com/chela-agent/chela/internal/provider/oauth"
)

// An authority is the authorization server of an MCP server, with what must be asked of it.
type authority struct {
	*oauthex.AuthServerMeta
	resource string // names the MCP server (RFC 8707)
	scopes   string // those that the MCP server suggests
}

// signInClient makes the SDK's requests. It names its transport, since the SDK's own refuses a server on a private network.
func signInClient() *http.Client { return &http.Client{Transport: http.DefaultTransport} }

// discover finds a server's authority, in the ways that the protocol's versions since 2025-03-26 prescribe.
func discover(ctx context.Context, r *remote, sse bool) (authority, error) {
	hints, err := probe(ctx, r, sse)
	if err != nil {
		return authority{}, err
	}
	described, err := describeResource(ctx, r.url, hints["resource_metadata"])
	if err != nil {
		return authority{}, err
	}
	issuer := described.AuthorizationServers[0]
	meta, err := auth.GetAuthServerMetadata(ctx, strings.TrimSuffix(issuer, "/"), signInClient())
	switch {
	case err != nil:
		return authority{}, fmt.Errorf("cannot use its authorization server: %w", err)
	case meta == nil:
		return authority{}, fmt.Errorf("%.200s describes no OAuth sign-in; if the server takes a token, give that in headers", issuer)
	}
	found := authority{meta, described.Resource, cmp.Or(hints["scope"], strings.Join(described.ScopesSupported, " "))}
	return found, oauth.CheckAddress(meta.AuthorizationEndpoint) // It is handed to the browser.
}

// probe makes a harmless request without a token, and returns the challenge with which it is refused, if any.
func probe(ctx context.Context, r *remote, sse bool) (map[string]string, error) {
	method, body := http.MethodPost, `{"jsonrpc":"2.0","id":1,"method":"ping"}`
	if sse {
		method, body = http.MethodGet, ""
	}
	req, err := http.NewRequestWithContext(ctx, method, r.url.String(), strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Accept", "application/json, text/event-stream")
	res, err := r.send(req)
	if err != nil {
		return nil, errors.New(r.explain(err))
	}
	defer res.Body.Close()
	return challenge(res), nil
}

// describeResource fetches a server's description of itself (RFC 9728). One that has none is its own authorization server.
// The SDK's function for this is not used, as it refuses a description of a whole site, or one that differs by a last slash.
func describeResource(ctx context.Context, server *url.URL, hinted string) (oauthex.ProtectedResourceMetadata, error) {
	wellKnown := origin(server) + "/.well-known/oauth-protected-resource"
	places := slices.Compact([]string{hinted, wellKnown + strings.TrimSuffix(server.EscapedPath(), "/"), wellKnown})
	for _, place := range places {
		var described oauthex.ProtectedResourceMetadata
		err := oauth.Get(ctx, place, "", &described)
		switch {
		case oauth.IsTemporary(err):
			return described, fmt.Errorf("cannot fetch its description: %w", err)
		case err != nil || len(described.AuthorizationServers) == 0:
			continue
		case !covers(described.Resource, server): // It would be handed the tokens of another service.
			return described, fmt.Errorf("it asks for a sign-in to %.200q, which is not its own address", described.Resource)
		}
		return described, nil
	}
	return oauthex.ProtectedResourceMetadata{
		Resource: origin(server) + server.EscapedPath(), AuthorizationServers: []string{origin(server)},
	}, nil
}

// covers reports whether a resource is the server's address, or one above it on the same origin.
func covers(resource string, server *url.URL) bool {
	u, err := url.Parse(resource)
	return err == nil && strings.EqualFold(origin(u), origin(server)) &&
		strings.HasPrefix(server.Path+"/", strings.TrimSuffix(u.Path, "/")+"/")
}

// register makes a client for one sign-in (RFC 7591). An earlier one is not used again, since a server that has
// forgotten it would say so only in the browser.
func (a authority) register(ctx context.Context, redirect string, scopes []string) (string, oauth.Secret, error) {
	if a.RegistrationEndpoint == "" {
		return "", oauth.Secret{}, errors.New(`it lets no new client register; remove auth: "oauth", and give a token in headers`)
	}
	const inForm, inHeader = "client_secret_post", "client_secret_basic"
	method := "none"
	if supported := a.TokenEndpointAuthMethodsSupported; len(supported) > 0 && !slices.Contains(supported, method) {
		method = inHeader
		if slices.Contains(supported, inForm) {
			method = inForm
		}
	}
	client, err := oauthex.RegisterClient(ctx, a.RegistrationEndpoint, &oauthex.ClientRegistrationMetadata{
		ClientName: "chela", ApplicationType: "native", RedirectURIs: []string{redirect}, Scope: strings.Join(scopes, " "),
		GrantTypes: []string{"authorization_code", "refresh_token"}, ResponseTypes: []string{"code"}, TokenEndpointAuthMethod: method,
	}, signInClient())
	if err != nil {
		return "", oauth.Secret{}, err
	}
	return client.ClientID, oauth.Secret{Value: client.ClientSecret, InHeader: cmp.Or(client.TokenEndpointAuthMethod, method) == inHeader}, nil
}
