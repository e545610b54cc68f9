package main

import (
	"context"
	"errors"

	"maunium.net/go/mautrix/crypto"
	"maunium.net/go/mautrix/crypto/ssss"
	"maunium.net/go/mautrix/id"
)

var errForeignIdentity = errors.New("another app has the account's cross-signing keys; put its recovery key in channels.matrix.recoveryKey")

// crossSign has the account vouch for this device, without which apps mark its messages and may withhold their keys.
// It gives an account its first cross-signing keys, but never replaces those that another app made.
// Those it takes from the homeserver, if it has the recovery key that protects them.
func (e *e2ee) crossSign(ctx context.Context, recoveryKey string) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	m := e.machine
	if _, err := m.FetchKeys(ctx, []id.UserID{m.Client.UserID}, true); err != nil {
		return err
	}
	published, verified, err := m.GetOwnVerificationStatus(ctx)
	if err != nil || verified {
		return err
	}
	key := "cross-signing " + m.Client.UserID.String()
	seeds, err := load[*crypto.CrossSigningSeeds](ctx, e.store, facts, key)
	if err != nil {
		return err
	}
	if published {
		err = e.useIdentity(ctx, seeds)
	} else {
		err = e.makeIdentity(ctx, key)
	}
	if errors.Is(err, errForeignIdentity) && recoveryKey != "" {
		return m.VerifyWithRecoveryKey(ctx, recoveryKey)
	} else if err != nil {
		return err
	}
	if err := m.SignOwnDevice(ctx, m.OwnIdentity()); err != nil {
		return err
	}
	return m.SignOwnMasterKey(ctx)
}

// checkRecoveryKey fails only if a recovery key is needed and is wrong, since the device also works unverified.
func (e *e2ee) checkRecoveryKey(ctx context.Context, recoveryKey string) error {
	err := e.crossSign(ctx, recoveryKey)
	if errors.Is(err, ssss.ErrInvalidRecoveryKey) || errors.Is(err, ssss.ErrIncorrectSSSSKey) {
		return permanent("recoveryKey is not the recovery key of %s; copy it again, or leave it out", e.machine.Client.UserID)
	}
	return nil
}

// useIdentity loads the cross-signing keys that an earlier device of the bridge made, if they are still the account's.
func (e *e2ee) useIdentity(ctx context.Context, seeds *crypto.CrossSigningSeeds) error {
	if seeds == nil {
		return errForeignIdentity
	}
	own, err := seeds.Decode()
	if err != nil {
		return err
	}
	published, err := e.machine.GetOwnCrossSigningPublicKeys(ctx)
	if err != nil {
		return err
	}
	if own.MasterKey.PublicKey() != published.MasterKey {
		return errForeignIdentity
	}
	return e.machine.ImportCrossSigningKeys(*seeds)
}

// makeIdentity stores new keys before it publishes them, so that a crash cannot leave the account with keys that nobody has.
func (e *e2ee) makeIdentity(ctx context.Context, key string) error {
	keys, err := e.machine.GenerateCrossSigningKeys()
	if err != nil {
		return err
	}
	if err := save(ctx, e.store, facts, key, keys.Seeds()); err != nil {
		return err
	}
	return e.machine.PublishCrossSigningKeys(ctx, keys, nil)
}
