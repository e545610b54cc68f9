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

	// LinkLife is how long a sign-in link waits to be used.
	LinkLife = 5 * time.Minute
	passLife = 14 * 24 * time.Hour
)

// links has the time at which each unused code was made, by its digest. It is
// stored, as the browser may reach another gateway than the one that made the link.
type links map[string]time.Time

const linksMemo = "sign-in links"

func digestOf(code string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(code))) }

func addLink(ctx context.Context, st *store.Store) (code string, err error) {
	code = rand.Text()
	return code, st.Apply(ctx, store.Revise(linksMemo, func(open *links) error {
		kept := links{digestOf(code): time.Now()}
		maps.Copy(kept, *open)
		maps.DeleteFunc(kept, func(_ string, at time.Time) bool { return time.Since(at) > LinkLife })
		*open = kept
		return nil
	}))
}

func spendLink(ctx context.Context, st *store.Store, code string) (good bool) {
	digest, seen := digestOf(code), links{}
	if _, err := st.Recall(ctx, linksMemo, &seen); err != nil || seen[digest].IsZero() { // a stranger causes no write
		return false
	}
	err := st.Apply(ctx, store.Revise(linksMemo, func(open *links) error {
		good = time.Since((*open)[digest]) <= LinkLife
		delete(*open, digest)
		return nil
	}))
	return good && err == nil
}

// pass returns one that ends at a time. Since the token signs it, every gateway
// with that token takes it, also after a restart, and a new token ends it.
func (d *doorkeeper) pass(until int64) (pass string, usable bool) {
	key, usable := d.current()
	signature := hmac.New(sha256.New, key[:])
	fmt.Fprint(signature, "the page, until ", until)
	return fmt.Sprintf("%d.%x", until, signature.Sum(nil)), usable
}

func (d *doorkeeper) admitsToPage(authorization string) bool {
	offered := bearer(authorization)
	end, _, _ := strings.Cut(offered, ".")
	until, _ := strconv.ParseInt(end, 10, 64) // what is no number is long past
	pass, usable := d.pass(until)
	return usable && time.Now().Unix() < until && hmac.Equal([]byte(offered), []byte(pass)) || d.admits(authorization)
}

func (s *server) maySignIn(authorization string) bool {
	return s.door.admits(authorization) || spendLink(context.Background(), s.Runtime.Store, bearer(authorization))
}

func (s *server) makeLink(w http.ResponseWriter, r *http.Request) error {
	code, err := addLink(r.Context(), s.Runtime.Store)
	if err == nil {
		writeJSON(w, http.StatusOK, code)
	}
	return err
}

func (s *server) signIn(w http.ResponseWriter, _ *http.Request) error {
	pass, usable := s.door.pass(time.Now().Add(passLife).Unix())
	if !usable {
		return refuse(http.StatusUnauthorized, "invalid_api_key", "the gateway cannot read its token; its log says why")
	}
	writeJSON(w, http.StatusOK, pass)
	return nil
}
