package main

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"maunium.net/go/mautrix"
	"maunium.net/go/mautrix/id"

	"github.com/chela-agent/chela/bridge"
)

const dialTimeout = time.Minute

var errEncryptionOff = errors.New("encryption is set to false in channels.matrix; remove that")

// A connection is a device that is signed in.
type connection struct {
	client   *mautrix.Client
	store    *store
	rooms    *rooms
	presence *presence
	log      *slog.Logger
	name     string // the account's display name, if it has one
	// e2ee is nil if the device cannot use encrypted rooms, and e2eeErr then says why.
	e2ee    *e2ee
	e2eeErr error
	// opening keeps two messages to one person from opening a room each.
	opening sync.Mutex
}

// identity names the account by its id, since that is what a person must type to reach it.
func (c *connection) identity() bridge.Account {
	return bridge.Account{ID: c.client.UserID.String(), Name: c.client.UserID.String()}
}

// A login is what a password gained. It is kept so that the account stays one device, with one set of keys.
type login struct {
	Settings string      `json:"settings"` // the digest of those that it was made under
	Token    string      `json:"token"`
	Device   id.DeviceID `json:"device"`
}

// A dialer makes connections.
type dialer struct {
	settings settings
	http     *http.Client
	store    *store
	log      *slog.Logger
}

// digest changes when the config names another account. A new password does not change it.
func (d *dialer) digest() string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendln(nil, d.settings.Homeserver, d.settings.UserID, d.settings.AccessToken)))
}

// dial tries the stored login, the config's token and the config's password, in that order.
func (d *dialer) dial(ctx context.Context) (*connection, error) {
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	stored, err := load[login](ctx, d.store, facts, "login")
	if err != nil {
		return nil, err
	}
	problem := "the account has no accessToken or password"
	var device id.DeviceID
	if stored.Settings == d.digest() {
		c, err := d.resume(ctx, stored.Token)
		switch {
		case isSoftLogout(err):
			device = stored.Device
		case !errors.Is(err, mautrix.MUnknownToken):
			return c, err
		}
		problem = "the homeserver has signed this device out"
	}
	user := d.settings.UserID
	if d.settings.AccessToken != "" {
		c, err := d.resume(ctx, d.settings.AccessToken)
		switch {
		case errors.Is(err, mautrix.MUnknownToken):
			problem = "the homeserver refuses accessToken"
		case err != nil || !errors.Is(c.e2eeErr, errForeignDevice):
			return c, err
		case d.settings.Password == "" && d.settings.Encryption == nil:
			return c, nil // It serves the rooms that are not encrypted, as the token did before.
		default:
			problem, user = foreignDevice, c.client.UserID.String()
		}
	}
	if d.settings.Password == "" || user == "" {
		return nil, signedOut(problem)
	}
	return d.logIn(ctx, user, d.settings.Password, device)
}

func (d *dialer) newClient(token string) (*mautrix.Client, error) {
	if d.settings.Homeserver == "" {
		return nil, signedOut("the account has no homeserver")
	}
	client, err := mautrix.NewClient(d.settings.Homeserver, "", token)
	if err != nil {
		return nil, permanent("homeserver is not an address: %v", err)
	}
	// Each call is one attempt, since chela does the waiting and the retries.
	client.Client, client.IgnoreRateLimit, client.UserAgent = d.http, true, "chela-matrix "+mautrix.DefaultUserAgent
	return client, nil
}

// logIn signs in as the given device, or as a new one if that is "".
func (d *dialer) logIn(ctx context.Context, user, password string, device id.DeviceID) (*connection, error) {
	client, err := d.newClient("")
	if err != nil {
		return nil, err
	}
	gained, err := client.Login(ctx, &mautrix.ReqLogin{
		Type: mautrix.AuthTypePassword, Identifier: mautrix.UserIdentifier{Type: mautrix.IdentifierTypeUser, User: user},
		Password: password, DeviceID: device, InitialDeviceDisplayName: cmp.Or(d.settings.DeviceName, "chela"),
	})
	if errors.Is(err, mautrix.MForbidden) {
		return nil, signedOut("the homeserver refuses the password of " + user)
	} else if err != nil {
		return nil, fmt.Errorf("signing in: %w", err)
	}
	stored := login{Settings: d.digest(), Token: gained.AccessToken, Device: gained.DeviceID}
	if err := save(context.WithoutCancel(ctx), d.store, facts, "login", stored); err != nil {
		return nil, err
	}
	return d.resume(ctx, gained.AccessToken)
}

// resume connects as the device that has a token.
func (d *dialer) resume(ctx context.Context, token string) (*connection, error) {
	client, err := d.newClient(token)
	if err != nil {
		return nil, err
	}
	who, err := client.Whoami(ctx)
	if err != nil {
		return nil, err
	}
	client.UserID, client.DeviceID = who.UserID, who.DeviceID
	if err := d.store.claim(ctx, who.UserID.String()); err != nil {
		return nil, err
	}
	c := &connection{client: client, store: d.store, rooms: &rooms{client: client, store: d.store}, presence: newPresence(client), log: d.log}
	if profile, err := client.GetOwnDisplayName(ctx); err == nil { // An account need not have one.
		c.name = profile.DisplayName
	}
	if d.settings.Encryption != nil && !*d.settings.Encryption {
		c.e2eeErr = errEncryptionOff
		return c, nil
	}
	c.e2ee, err = openE2EE(ctx, c)
	if errors.Is(err, errForeignDevice) {
		c.e2eeErr = err
	} else if err != nil {
		return nil, fmt.Errorf("setting up encryption: %w", err)
	}
	return c, nil
}
