package edit

import (
	"context"
	"errors"

	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/config/drift"
)

// Sync takes the selected changes of OpenClaw's config over into chela.json, whose own
// changes stay. The others are not reported again. It returns the drift as it was before.
func Sync(ctx context.Context, host config.Host, take drift.Selection) (before drift.Drift, r *Revision, err error) {
	err = locked(ctx, host, func(d *Document) error {
		if len(d.source.Originals) == 0 {
			return errors.New("the config is no copy of OpenClaw's, so there is nothing to take over")
		}
		before = d.config.Drift()
		want, err := before.Apply(d.Value(), take)
		if err != nil {
			return err
		}
		r, err = d.Revise(want)
		if err != nil {
			return err
		}
		if err := r.write(); err != nil || before.Current == nil {
			return err
		}
		// The baseline is written last, so that a crash leaves the changes reported and not forgotten.
		return drift.WriteBaseline(d.source, before.Original, before.Current)
	})
	return before, r, err
}
