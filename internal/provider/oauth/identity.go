package oauth

import (
	"context"
	"crypto"
	"crypto/rsa"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strings"
	"time"
)

// clockSkew is how far this machine's clock may be ahead of the server's.
const clockSkew = 5 * time.Minute

// An Identity is who signed in, as an OpenID Connect ID token says.
type Identity struct {
	Subject string `json:"sub"`
	Email   string `json:"email"`
}

type claims struct {
	Identity
	Issuer   string   `json:"iss"`
	Audience audience `json:"aud"`
	Expires  float64  `json:"exp"`
	Nonce    string   `json:"nonce"`
}

// An audience is written as one string or as a list.
type audience []string

func (a *audience) UnmarshalJSON(data []byte) error {
	var one string
	if json.Unmarshal(data, &one) == nil {
		*a = audience{one}
		return nil
	}
	return json.Unmarshal(data, (*[]string)(a))
}

// A keySet is a server's public keys (RFC 7517).
type keySet struct {
	Keys []struct{ Kty, N, E string }
}

// verifyIdentity checks that the server signed an ID token, for this client and this attempt.
func (s Server) verifyIdentity(ctx context.Context, token, clientID, nonce string, now time.Time) (Identity, error) {
	var keys keySet
	if err := Get(ctx, s.KeysURL, "", &keys); err != nil {
		return Identity{}, fmt.Errorf("cannot fetch the keys of %s: %w", s.Issuer, err)
	}
	c, err := keys.open(token)
	switch {
	case err != nil:
		return Identity{}, err
	case c.Issuer != s.Issuer || !slices.Contains(c.Audience, clientID) || c.Nonce != nonce || c.Subject == "":
		return Identity{}, errors.New("the ID token belongs to another sign-in")
	case now.Add(-clockSkew).Unix() > int64(c.Expires):
		return Identity{}, errors.New("the ID token has expired; check this machine's clock")
	}
	return c.Identity, nil
}

// open returns the claims of a token that one of the keys signed with RS256. The token's header is not consulted, so it
// cannot choose a weaker algorithm.
func (set keySet) open(token string) (c claims, err error) {
	decode := func(text string) []byte {
		data, _ := base64.RawURLEncoding.DecodeString(text) // What is malformed fails the signature.
		return data
	}
	parts := strings.Split(token, ".")
	if len(parts) != 3 {
		return c, errors.New("the server sent no ID token")
	}
	digest := sha256.Sum256([]byte(parts[0] + "." + parts[1]))
	for _, key := range set.Keys {
		public := &rsa.PublicKey{N: new(big.Int).SetBytes(decode(key.N)), E: int(new(big.Int).SetBytes(decode(key.E)).Int64())}
		if key.Kty == "RSA" && rsa.VerifyPKCS1v15(public, crypto.SHA256, digest[:], decode(parts[2])) == nil {
			err = json.Unmarshal(decode(parts[1]), &c)
			return c, err
		}
	}
	return c, errors.New("the ID token is not signed with any of the server's keys")
}
