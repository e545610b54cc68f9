package oauth

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/url"
	"slices"
	"time"
)

const (
	// refreshMargin is how long before its expiry an access token is replaced.
	refreshMargin = 2 * time.Minute
	// longestLife keeps the number by which a server says "never" from overflowing into the past.
	longestLife = 100 * 365 * 24 * time.Hour
)

// A Session is what is kept of a sign-in. Its JSON form is stored in users' state folders.
// The registration outlasts the tokens, so that the next sign-in does not make another.
type Session struct {
	Server   Server `json:"server,omitzero"`
	ClientID string `json:"clientId,omitempty"`
	Secret   Secret `json:"clientSecret,omitzero"`
	Resource string `json:"resource,omitempty"`
	// ExtraScopes are those that the API asked for while it was in use, with spaces between them. Later sign-ins ask for them too.
	ExtraScopes string `json:"extraScopes,omitempty"`
	// HostID names this installation to a server that asks for that. It is no secret.
	HostID string `json:"hostId,omitempty"`
	// Account names the user, for people.
	Account string `json:"account,omitempty"`
	// Declined says that the user withheld a scope that is needed, so that the next sign-in must ask for consent again.
	Declined bool   `json:"declined,omitempty"`
	Tokens   Tokens `json:"tokens,omitzero"`
	// Pending is a sign-in that waits for a pasted address. It is replaced, and never changed in place.
	Pending *Pending `json:"pending,omitempty"`
}

// A Secret is a client's password, which some servers issue even to a native app.
type Secret struct {
	Value    string `json:"value"`
	InHeader bool   `json:"inHeader,omitempty"` // It is sent by HTTP Basic authentication, and not in the form.
}

// Tokens are the secrets of a [Session].
type Tokens struct {
	Access  string    `json:"access"`
	Refresh string    `json:"refresh,omitempty"`
	Expires time.Time `json:"expires,omitzero"` // of Access; zero if the server did not say
}

// SignedIn reports whether there are tokens.
func (s Session) SignedIn() bool { return s.Tokens.Access != "" }

// Usable reports whether there is an access token that is still good, or the means to ask for another.
func (s Session) Usable(now time.Time) bool {
	return s.SignedIn() && (s.Tokens.Refresh != "" || !s.Tokens.expiredBy(now))
}

func (t Tokens) expiredBy(at time.Time) bool { return !t.Expires.IsZero() && !at.Before(t.Expires) }

type tokenReply struct {
	AccessToken  string `json:"access_token"`
	RefreshToken string `json:"refresh_token"`
	IDToken      string `json:"id_token"`
	Scope        string `json:"scope"`
	// Seconds is a number, which some servers put in quotes.
	Seconds json.Number `json:"expires_in"`
}

// requestTokens presents a grant, and keeps the tokens that it yields.
func (s *Session) requestTokens(ctx context.Context, now time.Time, grant url.Values) (reply tokenReply, err error) {
	err = s.post(ctx, s.Server.TokenURL, withResource(s.Resource, grant), &reply)
	if err != nil {
		return reply, err
	}
	if reply.AccessToken == "" {
		return reply, errors.New("the server sent no access token")
	}
	s.Tokens = Tokens{Access: reply.AccessToken, Refresh: cmp.Or(reply.RefreshToken, s.Tokens.Refresh)}
	if seconds, _ := reply.Seconds.Float64(); seconds > 0 { // It may be missing.
		s.Tokens.Expires = now.Add(time.Duration(min(seconds, longestLife.Seconds())) * time.Second).UTC().Truncate(time.Second)
	}
	return reply, nil
}

// refresh replaces the tokens. It drops them, and returns [ErrSignedOut], only if the server will never take them again.
func (s *Session) refresh(ctx context.Context, now time.Time) error {
	if s.Tokens.Refresh == "" {
		s.Tokens = Tokens{}
		return ErrSignedOut
	}
	_, err := s.requestTokens(ctx, now, url.Values{"grant_type": {"refresh_token"}, "refresh_token": {s.Tokens.Refresh}})
	final := []string{ // The first is the standard's, and the others are OpenAI's.
		"invalid_grant", "invalid_refresh_token", "token_expired",
		"refresh_token_expired", "refresh_token_invalidated", "refresh_token_reused",
	}
	if refusal, refused := errors.AsType[*Error](err); refused && slices.Contains(final, refusal.Code) {
		s.Tokens = Tokens{}
		return ErrSignedOut
	}
	return err
}

// Revoke asks the server to end the session (RFC 7009).
func (s Session) Revoke(ctx context.Context) error {
	if s.Server.RevocationURL == "" {
		return errors.New("the server has no way to revoke a token")
	}
	form := url.Values{"token": {s.Tokens.Refresh}, "token_type_hint": {"refresh_token"}}
	if s.Tokens.Refresh == "" {
		form["token"], form["token_type_hint"] = []string{s.Tokens.Access}, []string{"access_token"}
	}
	return s.post(ctx, s.Server.RevocationURL, form, nil)
}

// End drops the tokens, after asking the server to revoke them. If that could not be confirmed, it says why.
func (s *Session) End(ctx context.Context) (unrevoked error) {
	unrevoked = s.Revoke(ctx)
	if IsTemporary(unrevoked) {
		unrevoked = s.Revoke(ctx)
	}
	s.Tokens = Tokens{}
	return unrevoked
}
