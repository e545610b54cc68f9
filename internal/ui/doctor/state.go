package doctor

import (
	"context"
	"errors"
	"path/filepath"
	"time"

	"github.com/chela-agent/chela/internal/channel/route"
	"github.com/chela-agent/chela/internal/store"
)

// quickLimit is how long a quick check waits for the database's pages, and for a sandbox.
const quickLimit = 2 * time.Second

// database reports whether the database can be read, so that the checks of its content make sense.
func (e *exam) database(ctx context.Context, around Surroundings) (readable bool) {
	pages, cancel := around.limit(ctx)
	defer cancel()
	switch err := e.session.Runtime.Store.CheckIntegrity(pages, !around.Quick); {
	case err != nil && pages.Err() != nil:
		e.add(Skipped, "the database", "is too large to check for damage in a moment", "run `chela doctor`")
	case err != nil:
		e.put(storeFinding(err))
		return false
	}
	if err := e.session.Runtime.Store.CheckWritable(ctx); err != nil {
		e.put(storeFinding(err))
	} else if around.GatewayProblem != "" {
		e.addError(Broken, "the gateway", "takes no messages: "+around.GatewayProblem, "run `chela gateway restart`")
	}
	return true
}

// storeFinding words any failure of the database.
func storeFinding(err error) Finding {
	f := Finding{Kind: Broken, Subject: "the database", Problem: err.Error(), Fix: "mend what this names; nothing can be stored until then"}
	if failure, ok := errors.AsType[*store.Error](err); ok {
		f.Subject, f.Problem = failure.Database, failure.Err.Error()
	}
	if fault, ok := errors.AsType[*store.FaultError](err); ok {
		f.Problem, f.Fix = fault.Problem(), fault.Fix()
	} else if gone, ok := errors.AsType[*store.GoneError](err); ok {
		f.Problem, f.Fix = gone.Problem(), gone.Fix()
	}
	return f
}

func (e *exam) pairings() {
	const pairAgain = "restore the file or delete it; then each writes to the bot again, and you run `chela pairing approve CHANNEL CODE`, " +
		"with --owner for yourself"
	if _, err := e.session.Runtime.Config.Paired(); err != nil {
		e.add(Broken, "pairings", "nobody who was paired is let in, owners included: "+err.Error(), pairAgain)
	}
	if _, err := route.Pending(e.session.Runtime.Config, "", e.session.Runtime.Now()); err != nil {
		e.add(Broken, "pairing requests", "nobody can be paired: "+err.Error(), "delete that file; those who wait can ask again")
	}
	for _, p := range e.session.Runtime.Config.PairedByFiles(e.session.Runtime.Config.Home) {
		if p.ID == "" {
			files := filepath.Join(e.session.Runtime.Config.Home, "credentials", p.Channel+"*-allowFrom.json")
			e.add(Broken, "pairings", "nobody whom OpenClaw paired on "+p.Channel+" is let in, as "+files+" cannot be read", pairAgain)
		}
	}
}
