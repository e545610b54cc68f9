package store

import (
	"context"
)

func refusalMemo(model string) string { return "no renewals " + model }

// RefuseRenewals ends a model's renewals for good.
func RefuseRenewals(model string) Change { return Remember(refusalMemo(model), true) }

// RenewalsRefused reports whether a model has failed a renewal's trial.
func (ms Memos) RenewalsRefused(ctx context.Context, model string) (bool, error) {
	return ms.Recall(ctx, refusalMemo(model), new(bool))
}
