package main

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/rs/zerolog"
	"go.mau.fi/util/dbutil"
	"maunium.net/go/mautrix"
	"maunium.net/go/mautrix/crypto"
	"maunium.net/go/mautrix/event"
	"maunium.net/go/mautrix/id"
)

const (
	foreignDevice = "accessToken belongs to a device whose encryption keys another program has"
	// pickleKey is no secret. mautrix requires one, but a key beside the database would add nothing to the file's own mode.
	pickleKey = "chela-matrix"
	// keyTimeout bounds the requests that taking in one key may make.
	keyTimeout = time.Minute
)

// errForeignDevice says that the device cannot get new keys, since other apps refuse a device whose keys have changed.
var errForeignDevice = errors.New(foreignDevice +
	"; put the password in channels.matrix.password, and chela signs in as a new device")

// e2ee is a device's end-to-end encryption.
type e2ee struct {
	machine *crypto.OlmMachine
	store   *store
	// mu keeps a sender from holding the machine's locks while it waits for the transaction in which a key is taken in.
	mu sync.Mutex
}

// openE2EE loads the device's keys, or makes and publishes them.
func openE2EE(ctx context.Context, c *connection) (*e2ee, error) {
	user, device := c.client.UserID, c.client.DeviceID
	if device == "" {
		return nil, errForeignDevice
	}
	keys := crypto.NewSQLCryptoStore(c.store.db, dbutil.NoopLogger, user.String()+"/"+device.String(), device, []byte(pickleKey))
	if err := keys.DB.Upgrade(ctx); err != nil {
		return nil, err
	}
	log := zerolog.New(os.Stderr).Level(zerolog.ErrorLevel)
	machine := crypto.NewOlmMachine(c.client, &log, keys, c.rooms)
	machine.DisableDeviceChangeKeyRotation = true // encrypt does that, also for changes that no sync reported.
	if err := machine.Load(ctx); err != nil {
		return nil, err
	}
	published, err := c.client.QueryKeys(ctx, &mautrix.ReqQueryKeys{DeviceKeys: mautrix.DeviceKeysRequest{user: {device}}})
	if err != nil {
		return nil, err
	}
	switch published.DeviceKeys[user][device].Keys.GetEd25519(device) {
	case machine.OwnIdentity().SigningKey:
	case "":
		machine.GetAccount().Shared = false
		err = machine.ShareKeys(ctx, -1)
	default:
		err = errForeignDevice
	}
	if err != nil {
		return nil, err
	}
	return &e2ee{machine: machine, store: c.store}, nil
}

// takeKeys stores the keys and the changes of devices that a sync brought. It can be repeated.
func (e *e2ee) takeKeys(ctx context.Context, sync *mautrix.RespSync) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	if _, err := e.machine.FetchKeys(ctx, sync.DeviceLists.Changed, false); err != nil {
		return err
	}
	for _, evt := range sync.ToDevice.Events {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := e.takeKey(context.WithoutCancel(ctx), evt); err != nil {
			return err
		}
	}
	e.machine.HandleOTKCounts(ctx, &sync.DeviceOTKCount)
	e.machine.MarkOlmHashSavePoint(ctx)
	return nil
}

// takeKey handles one message to the device. An encrypted one can be decrypted only once, so that
// and the storing of the key in it are one transaction, which neither a kill nor a shutdown can divide.
func (e *e2ee) takeKey(ctx context.Context, evt *event.Event) error {
	evt.Type.Class = event.ToDeviceEventType
	if evt.Content.ParseRaw(evt.Type) != nil {
		return nil // Anyone can send a device anything.
	}
	if evt.Type != event.ToDeviceEncrypted {
		e.machine.HandleToDeviceEvent(ctx, evt)
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, keyTimeout)
	defer cancel()
	return e.store.db.DoTxn(ctx, nil, func(ctx context.Context) error {
		e.machine.HandleEncryptedEvent(ctx, evt)
		return nil
	})
}

func (e *e2ee) decrypt(ctx context.Context, evt *event.Event) (*event.Event, error) {
	return e.machine.DecryptMegolmEvent(ctx, evt)
}

// requestKey asks the sender's devices for the key of an event.
func (e *e2ee) requestKey(ctx context.Context, evt *event.Event) error {
	content, devices := evt.Content.AsEncrypted(), map[id.UserID][]id.DeviceID{evt.Sender: {"*"}}
	//nolint:staticcheck // Apps that still send the sender's key also want it in a request.
	return e.machine.SendRoomKeyRequest(ctx, evt.RoomID, content.SenderKey, content.SessionID, "", devices)
}

// encrypt encrypts a message for the devices of those who are in the room now, or are invited to it.
func (e *e2ee) encrypt(ctx context.Context, r *room, content *event.Content) (*event.EncryptedEventContent, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	members := slices.Sorted(maps.Keys(r.members))
	if r.audience == "" {
		if err := e.checkAudience(ctx, r, members); err != nil {
			return nil, err
		}
	}
	if err := e.machine.ShareGroupSession(ctx, r.id, members); err != nil {
		return nil, err
	}
	return e.machine.EncryptMegolmEvent(ctx, r.id, event.EventMessage, content)
}

// checkAudience drops the room's key if any device has come or gone since it was shared.
func (e *e2ee) checkAudience(ctx context.Context, r *room, members []id.UserID) error {
	devices, err := e.machine.FetchKeys(ctx, members, true)
	if err != nil {
		return err
	}
	digest := sha256.New()
	fmt.Fprintln(digest, r.history.HistoryVisibility)
	for _, member := range members {
		fmt.Fprintf(digest, "%q %q\n", member, slices.Sorted(maps.Keys(devices[member])))
	}
	audience := fmt.Sprintf("%x", digest.Sum(nil))
	before, err := load[string](ctx, e.store, audiences, r.id)
	if err != nil {
		return err
	}
	if audience != before {
		if err := e.machine.CryptoStore.RemoveOutboundGroupSession(ctx, r.id); err != nil {
			return err
		}
		if err := save(ctx, e.store, audiences, r.id, audience); err != nil {
			return err
		}
	}
	r.audience = audience
	return nil
}
