package httpapi

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"maps"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/chela-agent/chela/internal/store"
)

// A browser never keeps the token. It trades that, or the code of a link, for a
// pass, which opens the page's routes and no others.
const (
	linkPath   = "/chela/link"
	signInPath = "/chela/sign-in"

	// LinkLifetime is how long a sign-in link waits to be used.
	LinkLifetime = 5 * time.Minute
	passLifetime = 14 * 24 * time.Hour
)

// A links map has the time at which each unused code was made, by its digest. It is
// stored, as the browser may reach another gateway than the one that made the link.
type links map[string]time.Time

const linksMemo = "sign-in links"

func digestOf(code string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(code))) }

func addLink(ctx context.Context, st *store.Store) (code string, err error) {
	code = rand.Text()
	return code, st.Apply(ctx, store.Revise(linksMemo, func(open *links) error {
		kept := links{digestOf(code): time.Now()}
		maps.Copy(kept, *open)
		maps.DeleteFunc(kept, func(_ string, at time.Time) bool { return time.Since(at) > LinkLifetime })
		*open = kept
		return nil
	}))
}

// spendLink reports whether a code is good, and makes sure that it never is again.
func spendLink(ctx context.Context, st *store.Store, code string) (good bool) {
	digest, seen := digestOf(code), links{}
	_, err := st.Memos().Recall(ctx, linksMemo, &seen)
	if err != nil || seen[digest].IsZero() { // Reading first keeps a stranger's guess from causing a write.
		return false
	}
	err = st.Apply(ctx, store.Revise(linksMemo, func(open *links) error {
		good = time.Since((*open)[digest]) <= LinkLifetime
		delete(*open, digest)
		return nil
	}))
	return good && err == nil
}

// pass returns a pass that ends at a Unix time. Since the token signs it, every gateway
// with that token takes it, also after a restart, and a new token ends it.
func (a *authenticator) pass(until int64) (pass string, usable bool) {
	key, usable := a.current()
	signature := hmac.New(sha256.New, key[:])
	fmt.Fprint(signature, "the page, until ", until)
	return fmt.Sprintf("%d.%x", until, signature.Sum(nil)), usable
}

func (a *authenticator) hasTokenOrPass(authorization string) bool {
	offered := bearer(authorization)
	end, _, _ := strings.Cut(offered, ".")
	until, _ := strconv.ParseInt(end, 10, 64) // What is no number reads as 0, which is long past.
	pass, usable := a.pass(until)
	return usable && time.Now().Unix() < until && hmac.Equal([]byte(offered), []byte(pass)) || a.hasToken(authorization)
}

func (s *server) maySignIn(authorization string) bool {
	return s.auth.hasToken(authorization) || spendLink(context.Background(), s.Store, bearer(authorization))
}

func (s *server) makeLink(w http.ResponseWriter, r *http.Request) error {
	s.Page.Warm()
	code, err := addLink(r.Context(), s.Store)
	if err == nil {
		writeJSON(w, http.StatusOK, code)
	}
	return err
}

func (s *server) signIn(w http.ResponseWriter, _ *http.Request) error {
	pass, usable := s.auth.pass(time.Now().Add(passLifetime).Unix())
	if !usable {
		return Refuse(http.StatusUnauthorized, "invalid_api_key", "the gateway cannot read its token; its log says why")
	}
	writeJSON(w, http.StatusOK, pass)
	return nil
}
