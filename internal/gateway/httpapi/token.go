package httpapi

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"strings"
	"sync"

	"github.com/chela-agent/chela/internal/base/textfile"
	"github.com/chela-agent/chela/internal/config"
)

const (
	tokenVariable    = "OPENCLAW_GATEWAY_TOKEN"
	passwordVariable = "OPENCLAW_GATEWAY_PASSWORD"
)

// token returns the token or password that callers must send. Failing one in the
// config or its variables, it is the one in the state folder, or "" if none was made.
func token(cfg *config.Config) (string, error) {
	auth, err := cfg.Gateway.Auth.Get()
	if err != nil {
		return "", err
	}
	envToken, envPassword := strings.TrimSpace(cfg.Env.Get(tokenVariable)), strings.TrimSpace(cfg.Env.Get(passwordVariable))
	takesToken, takesPassword := auth.Mode != "password", auth.Mode != "token"
	switch {
	case takesToken && auth.Token.IsSet():
		return auth.Token.Value()
	case takesPassword && auth.Password.IsSet():
		return auth.Password.Value()
	case takesToken && envToken != "":
		return envToken, nil
	case takesPassword && envPassword != "":
		return envPassword, nil
	case !takesToken:
		return "", fmt.Errorf("gateway.auth.mode is password, but neither gateway.auth.password nor %s is set", passwordVariable)
	}
	text, err := textfile.ReadFile(cfg.Secrets.TokenPath(), maxHeaderBytes)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("%s: %w", cfg.Secrets.TokenPath(), err)
	}
	return strings.TrimSpace(text.Content), nil
}

// EnsureToken returns what callers must send, and makes a token if there is none.
func EnsureToken(cfg *config.Config, log *slog.Logger) (string, error) {
	secret, err := token(cfg)
	if secret != "" || err != nil {
		return secret, err
	}
	if err := os.MkdirAll(cfg.StateDir, 0o700); err != nil {
		return "", err
	}
	secret = rand.Text()
	_ = os.Remove(cfg.Secrets.TokenPath()) // An empty file would keep its permissions.
	if err := os.WriteFile(cfg.Secrets.TokenPath(), []byte(secret+"\n"), 0o600); err != nil {
		return "", err
	}
	log.Info("no token is configured, so one was made", "file", cfg.Secrets.TokenPath())
	return secret, nil
}

// An authenticator checks tokens against the config in force. It counts no failures,
// so that nobody can lock the owner out by sending bad ones.
type authenticator struct {
	config func() *config.Config
	log    *slog.Logger

	mu     sync.Mutex
	source *config.Config // is the config that digest comes from
	digest [sha256.Size]byte
	broken bool
}

func (a *authenticator) hasToken(authorization string) bool {
	offered := sha256.Sum256([]byte(bearer(authorization))) // Comparing digests hides the token's length too.
	digest, usable := a.current()
	return subtle.ConstantTimeCompare(offered[:], digest[:]) == 1 && usable
}

// bearer returns the secret of a Bearer header, and "" for any other scheme.
func bearer(authorization string) string {
	scheme, offered, _ := strings.Cut(authorization, " ")
	if strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(offered)
	}
	return ""
}

// current returns the digest of the token. There is none while the config's token cannot be read, as the last one may have been withdrawn.
func (a *authenticator) current() (digest [sha256.Size]byte, usable bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if cfg := a.config(); cfg != a.source {
		secret, err := EnsureToken(cfg, a.log)
		a.source, a.digest, a.broken = cfg, sha256.Sum256([]byte(secret)), secret == ""
		if err != nil {
			a.log.Error("requests are refused until the token can be read", "error", err)
		}
	}
	return a.digest, !a.broken
}

// warnOfMode says that a mode which asks for less than a token is not followed.
func warnOfMode(settings config.Gateway, log *slog.Logger) {
	auth := settings.Auth.Value // Reading the token reports a fault.
	if mode := cmp.Or(auth.Mode, "token"); mode != "token" && mode != "password" {
		log.Warn("this gateway.auth.mode is not supported, so callers need the token", "mode", mode)
	}
}
