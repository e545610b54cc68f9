package store_test

import (
	"errors"
	"testing"

	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/internal/store/storetest"
)

// twoProcesses share a PostgreSQL database.
func twoProcesses(t *testing.T) (one, other *store.Store) {
	storetest.NeedPostgres(t)
	db := storetest.New(t)
	return connect(t, db, t.TempDir()), connect(t, db, t.TempDir())
}

func execute(t *testing.T, s *store.Store, statement string) {
	t.Helper()
	db, err := s.DB(t.Context())
	must(t, err)
	_, err = db.Exec(statement)
	must(t, err)
}

func TestAnotherProcessSeesALock(t *testing.T) {
	db, dir := storetest.New(t), t.TempDir()
	terminal, gateway := connect(t, db, dir), connect(t, db, dir)
	unlock, err := terminal.Locks().Lock(t.Context(), "key")
	must(t, err)
	during, err := gateway.Locks().Locked(t.Context(), "key")
	must(t, err)
	unlock()
	if after, err := gateway.Locks().Locked(t.Context(), "key"); !during || after || err != nil {
		t.Errorf("locked during the turn: %v; after it: %v, %v", during, after, err)
	}
}

func TestEvictedProcessJoinsAgainOnlyOnceItHoldsNothing(t *testing.T) {
	slow, other := twoProcesses(t)
	unlock, err := slow.Locks().Lock(t.Context(), "key")
	must(t, err)
	execute(t, other, `DELETE FROM nodes`)
	for range 2 { // ErrLocked would have Lock wait for ever
		if _, err := slow.Locks().Claim(t.Context(), "files"); !errors.Is(err, store.ErrEvicted) {
			t.Fatalf("a claim in the turn that was lost: %v", err)
		}
	}
	unlock()

	_, err = slow.Locks().Claim(t.Context(), "next")
	must(t, errors.Join(err, slow.Apply(t.Context(), receive("in the next turn"))))
	if _, err := other.Locks().Claim(t.Context(), "next"); !errors.Is(err, store.ErrLocked) {
		t.Errorf("a second claim: %v", err)
	}
}

func TestClaimThatCouldNotBeReleasedIsTakenAgain(t *testing.T) {
	one, other := twoProcesses(t)
	release, err := one.Locks().Claim(t.Context(), "work")
	must(t, err)
	execute(t, other, `ALTER TABLE claims RENAME TO away`)
	release()
	if _, err := one.Locks().Claim(t.Context(), "work"); err == nil {
		t.Fatal("claimed without the database")
	}
	execute(t, other, `ALTER TABLE away RENAME TO claims`)

	release, err = one.Locks().Claim(t.Context(), "work")
	must(t, err)
	if claimed, err := other.Locks().ClaimedElsewhere(t.Context()); len(claimed) != 1 || !claimed["work"] {
		t.Errorf("the other sees %v, %v", claimed, err)
	}
	release()
	_, err = other.Locks().Claim(t.Context(), "work")
	must(t, err)
}
