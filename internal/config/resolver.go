package config

import (
	"cmp"

	"github.com/chela-agent/chela/internal/config/source"
)

// A resolver turns settings as written into their final values. It remembers the first failure, so that many can be read in a row.
type resolver struct {
	source *source.Source
	models *Models
	zones  *zoneCache
	// err is the first failure. invalid is the first that a wrong value caused, and not an unset variable.
	err, invalid error
}

// reject records a wrong value.
func (r *resolver) reject(t Text, format string, args ...any) {
	r.fail(t.Place().Errorf(format, args...))
}

func (r *resolver) fail(err error) {
	r.err, r.invalid = cmp.Or(r.err, err), cmp.Or(r.invalid, err)
}

// finishPart returns the error of the part that was resolved, and lists a wrong value among the config's faults.
// It may be called only while the config is loading.
func (r *resolver) finishPart() error {
	if r.invalid != nil {
		r.source.Decoder.Faults = append(r.source.Decoder.Faults, r.invalid)
	}
	return r.err
}

func (r *resolver) text(t Text) string {
	value, err := t.Value()
	r.err = cmp.Or(r.err, err)
	return value
}

// path returns an absolute path, or "" if t is unset.
func (r *resolver) path(t Text) string {
	if r.text(t) == "" {
		return ""
	}
	path, err := r.source.ResolvePath(t)
	r.fail(err)
	return path
}

// setting resolves t, or gives fallback if it is unset.
func (r *resolver) setting(t Text, fallback string) Setting[string] {
	if !t.IsSet() {
		return Setting[string]{Value: fallback}
	}
	return Setting[string]{Value: r.text(t), Key: t.Place().Key()}
}

// model resolves a model's name or alias. An unset one is chela's default.
func (r *resolver) model(t Text) ModelRef {
	name := r.text(t)
	if name == "" {
		return ModelRef{defaultProvider, defaultModelID}
	}
	ref, err := r.models.Resolve(name)
	if err != nil {
		r.reject(t, "%w", err)
	}
	return ref
}
