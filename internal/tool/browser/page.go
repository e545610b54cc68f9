package browser

import (
	"context"
	"time"

	"github.com/chela-agent/chela/internal/tool/browser/driver"
	"github.com/chela-agent/chela/internal/tool/browser/outline"
)

// defaultTimeout is how long a page may take over one thing.
const defaultTimeout = 30 * time.Second

// A page is a tab as one call works it, within that call's timeout.
type page struct {
	*tab
	timeout time.Duration
}

// act runs work that the model has asked for.
func (p page) act(ctx context.Context, work func(context.Context) error) error {
	return p.Do(ctx, p.timeout, work)
}

// read runs chela's own work. A large page on a slow machine has its time for that, however short the call's timeout is.
func (p page) read(ctx context.Context, work func(context.Context) error) error {
	return p.Do(ctx, max(p.timeout, defaultTimeout), work)
}

// query is [page.read] for work that has a result.
func query[T any](ctx context.Context, p page, work func(context.Context) (T, error)) (result T, err error) {
	err = p.read(ctx, func(ctx context.Context) error {
		result, err = work(ctx)
		return err
	})
	return result, err
}

// optionalElement returns the element that a ref or a selector names, or nil if neither is given.
func (p page) optionalElement(ctx context.Context, ref, selector string) (found *driver.Element, err error) {
	if ref == "" && selector == "" {
		return nil, nil
	}
	err = p.read(ctx, func(ctx context.Context) error {
		return worker{p.Tab}.with(ctx, ref, selector, func(e *driver.Element) error {
			found = e
			return nil
		})
	})
	return found, err
}

func (p page) elementOrDocument(ctx context.Context, s step) (*driver.Element, error) {
	e, err := p.optionalElement(ctx, s.Ref, s.Selector)
	if e != nil || err != nil {
		return e, err
	}
	return query(ctx, p, p.DOM.Document)
}

func (p page) snapshot(ctx context.Context, o outline.Options, within *driver.Element) (driver.Snapshot, error) {
	return query(ctx, p, func(ctx context.Context) (driver.Snapshot, error) { return p.DOM.Snapshot(ctx, o, within, p.lastRef) })
}

// takeChooser returns the field for which the page has asked for files, waiting for at most limit, or nil.
func (p page) takeChooser(ctx context.Context, limit time.Duration) (*driver.Element, error) {
	return query(ctx, p, func(ctx context.Context) (*driver.Element, error) { return p.FileChooser.Take(ctx, limit) })
}
