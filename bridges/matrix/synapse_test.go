package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"maunium.net/go/mautrix"
	"maunium.net/go/mautrix/id"
	"maunium.net/go/mautrix/synapseadmin"

	"github.com/chela-agent/chela/internal/base/timespan"
	"github.com/chela-agent/chela/internal/testutil/testenv"
)

const (
	synapseProgram = "synapse_homeserver"
	password       = "correct horse pässword"
	// waitLimit is only how long a failing test takes.
	waitLimit = 90 * time.Second
)

// synapseConfig reaches no other server. It keeps the limit on messages, which a test lifts for each of its users.
const synapseConfig = `
server_name: localhost
report_stats: false
listeners: [{port: %d, bind_addresses: [127.0.0.1], type: http, resources: [{names: [client]}]}]
database: {name: sqlite3, args: {database: ":memory:"}}
media_store_path: media
signing_key_path: signing.key
trusted_key_servers: []
federation_domain_whitelist: []
registration_shared_secret: secret
macaroon_secret_key: secret
bcrypt_rounds: 4
max_upload_size: 1M
presence: {enabled: false}
rc_login: {address: &free {per_second: 1000, burst_count: 1000}, account: *free}
rc_joins: {local: *free}
rc_invites: {per_room: *free, per_user: *free, per_issuer: *free}
rc_room_creation: *free
`

// A homeserver is a real Synapse on loopback, which the tests share.
type homeserver struct {
	url     string
	admin   *synapseadmin.Client
	process *exec.Cmd
	dir     string
}

var (
	shared      homeserver
	startShared = sync.OnceValue(shared.start)
)

func TestMain(m *testing.M) {
	if slices.Contains(os.Args, "bridge") {
		main()
	}
	defer shared.stop()
	m.Run()
}

// synapse skips the test if Synapse is not installed, and otherwise lets it run beside the others.
func synapse(t *testing.T) *homeserver {
	t.Helper()
	testenv.Need(t, synapseProgram)
	t.Parallel()
	must(t, startShared())
	return &shared
}

func (h *homeserver) start() (err error) {
	ctx, cancel := context.WithTimeout(context.Background(), 2*waitLimit)
	defer cancel()
	h.dir, err = os.MkdirTemp("", "synapse")
	if err != nil {
		return err
	}
	port, err := freePort()
	if err != nil {
		return err
	}
	h.url = fmt.Sprint("http://127.0.0.1:", port)
	if err := os.WriteFile(filepath.Join(h.dir, "config.yaml"), fmt.Appendf(nil, synapseConfig, port), 0o600); err != nil {
		return err
	}
	log, err := os.Create(filepath.Join(h.dir, "log"))
	if err != nil {
		return err
	}
	defer log.Close()
	h.process = exec.Command(synapseProgram, "--config-path", "config.yaml")
	h.process.Dir, h.process.Stdout, h.process.Stderr = h.dir, log, log
	if err := h.process.Start(); err != nil {
		return err
	}
	client, err := mautrix.NewClient(h.url, "", "")
	if err != nil {
		return err
	}
	h.admin = &synapseadmin.Client{Client: client}
	for timespan.Wait(ctx, 100*time.Millisecond) {
		admin := synapseadmin.ReqSharedSecretRegister{Username: "admin", Password: password, Admin: true}
		if registered, err := h.admin.SharedSecretRegister(ctx, "secret", admin); err == nil {
			client.AccessToken = registered.AccessToken
			return nil
		}
	}
	output, _ := os.ReadFile(log.Name())
	return fmt.Errorf("no answer from Synapse:\n%s", output)
}

func (h *homeserver) stop() {
	if h.process != nil && h.process.Process != nil {
		_ = h.process.Process.Kill()
		_ = h.process.Wait()
	}
	if h.dir != "" {
		os.RemoveAll(h.dir)
	}
}

// register makes a user whose messages have no rate limit.
func (h *homeserver) register(t *testing.T, name string) id.UserID {
	t.Helper()
	username := strings.ToLower(name + "-" + rand.Text()[:6])
	request := synapseadmin.ReqSharedSecretRegister{Username: username, Password: password, Displayname: name, InhibitLogin: true}
	registered, err := h.admin.SharedSecretRegister(t.Context(), "secret", request)
	must(t, err)
	must(t, h.admin.SetUserRatelimit(t.Context(), registered.UserID, synapseadmin.ReqSetRatelimit{}))
	return registered.UserID
}

// logIn returns a new device of a user.
func (h *homeserver) logIn(t *testing.T, user id.UserID) *mautrix.Client {
	t.Helper()
	client, err := mautrix.NewClient(h.url, "", "")
	must(t, err)
	_, err = client.Login(t.Context(), &mautrix.ReqLogin{
		Type: mautrix.AuthTypePassword, Identifier: mautrix.UserIdentifier{Type: mautrix.IdentifierTypeUser, User: user.String()},
		Password: password, StoreCredentials: true,
	})
	must(t, err)
	return client
}

func freePort() (int, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return 0, err
	}
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port, nil
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// eventually waits until done reports true.
func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), waitLimit)
	defer cancel()
	for !done() {
		if !timespan.Wait(ctx, 50*time.Millisecond) {
			t.Fatalf("waited in vain for %s", what)
		}
	}
}
