package admin

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/base/json5"
	"github.com/chela-agent/chela/internal/base/tokens"
	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/config/edit"
	"github.com/chela-agent/chela/internal/config/tree"
	"github.com/chela-agent/chela/internal/guard/policy"
	"github.com/chela-agent/chela/internal/tool"
)

type gatewayInput struct {
	Action   string        `json:"action" oneof:"config.get config.schema config.schema.lookup config.patch config.apply update.run restart" jsonschema:"config.get, config.schema, config.patch, config.apply, update.run or restart"`
	Path     string        `json:"path,omitempty" for:"config.get config.schema config.schema.lookup" jsonschema:"a dotted key, to get only that part of the config or schema"`
	Raw      tool.JSONText `json:"raw,omitempty" for:"config.patch config.apply" jsonschema:"JSON5: for patch the keys to merge in (null removes one), for apply the whole config"`
	BaseHash string        `json:"baseHash,omitempty" for:"config.patch config.apply" jsonschema:"the hash from config.get; patch and apply need it"`

	// Reason asks only to be recorded, which the audit record of the call does.
	Reason         string `json:"reason,omitempty"`
	Note           string `json:"note,omitempty" unsupported:"the user is told how a restart went; say anything else in your reply"`
	SessionKey     string `json:"sessionKey,omitempty" oneof:"current" unsupported:"the outcome is told in this conversation; leave it out"`
	RestartDelayMs int    `json:"restartDelayMs,omitempty" alias:"delayMs" unsupported:"a restart waits for your reply by itself; leave it out"`
}

func gatewayTool(host config.Host, operator operator) tool.Tool {
	return tool.Define(tool.Tool{
		Name:        "gateway",
		Summary:     "chela's config",
		Signature:   "{action:config.get|config.patch|update.run|restart, path?, raw?:patch, baseHash?}",
		Description: "A masked secret stays as it is if you leave the mask in place. A change that may loosen a guard is put to the owner.",
		Unlisted:    []string{"reason"},
	}, func(ctx context.Context, in gatewayInput, maxTokens int) (r tool.Result, err error) {
		var path tree.Path
		if in.Path != "" && in.Path != "." {
			path, err = tree.ParsePath(in.Path)
			if err != nil {
				return r, err
			}
		}
		switch in.Action {
		case "config.get":
			r.Text, err = getConfig(host, path, maxTokens)
		case "config.schema", "config.schema.lookup":
			r.Text, err = describeKeys(host, path)
		case "config.patch", "config.apply":
			r.Text, err = changeConfig(ctx, host, operator, in)
		case "update.run":
			r.Text, err = operator.update(ctx)
		case "restart":
			r.Text, err = operator.restart(ctx)
		}
		return r, err
	})
}

// getConfig returns all of a masked value or none of it, since the model might send a truncated one back to config.apply.
func getConfig(host config.Host, path tree.Path, maxTokens int) (string, error) {
	doc, err := edit.Open(host)
	if err != nil {
		return "", err
	}
	value, note := path.In(doc.Masked()), ""
	if value == nil {
		value = &json5.Value{}
	}
	shown, _ := value.MarshalJSON() // it cannot fail
	if tokens.Estimate(string(shown)) > maxTokens {
		var keys []string
		for _, m := range value.Members {
			keys = append(keys, m.Key)
		}
		shown, note = []byte("null"), fmt.Sprintf(`,"note":%.500q`, "too long to show; add one of these to path: "+strings.Join(keys, ", "))
	}
	return fmt.Sprintf(`{"hash":%q,"config":%s%s}`, doc.Hash, shown, note), nil
}

func describeKeys(host config.Host, path tree.Path) (string, error) {
	keys, err := config.CurrentSchema(host).Outline(path)
	if err != nil {
		return "", err
	}
	return keys.String() + `* is a name of your choice. To see inside a "...", give its key as path. ` +
		`The manual's config.md has meanings and defaults.`, nil
}

func changeConfig(ctx context.Context, host config.Host, operator operator, in gatewayInput) (string, error) {
	from := operator.run.Policy.Key.Channel
	if !operator.run.Config.Groups.AllowsConfigWrites(from) {
		return "", policy.Refusal("the config cannot be changed from " + from + " (configWrites is false); the user can run `chela config set`")
	}
	doc, err := edit.Open(host)
	if err != nil {
		return "", err
	}
	masked, err := in.newConfig(doc)
	if err != nil {
		return "", err
	}
	want, err := doc.Unmask(masked)
	if err != nil {
		return "", err
	}
	revision, err := doc.Revise(want)
	if err != nil {
		return "", err
	}
	if len(revision.Changes) == 0 {
		return "The config already says that.", nil
	}
	// The masked forms are compared, so that the owner sees all that the model wrote, and no other secret.
	var changes []string
	for _, change := range tree.Diff(doc.Masked(), masked) {
		changes = append(changes, change.String())
	}
	if !revision.Harmless() {
		if err := operator.approveChanges(ctx, changes); err != nil {
			return "", err
		}
	}
	if err := revision.Save(ctx); err != nil {
		return "", err
	}
	return describeSaved(revision), nil
}

// newConfig returns the masked config as the call would have it.
func (in gatewayInput) newConfig(doc *edit.Document) (*json5.Value, error) {
	raw, err := json5.Parse(string(in.Raw))
	if err != nil {
		return nil, fmt.Errorf("raw: %w", err)
	}
	repeated := repeatedKey("raw", raw)
	switch {
	case repeated != "":
		return nil, fmt.Errorf("%s is given twice, with different values", repeated)
	case raw.Kind != json5.Object:
		return nil, errors.New("raw must be an object from the top of the config: { agents: { defaults: { … } } }")
	case in.Action == "config.apply" && tree.IsFragment(raw, doc.Value()):
		return nil, errors.New("config.apply replaces the whole config, and raw lacks much of it, so nothing was changed; " +
			"use config.patch, in which null removes a key")
	case in.BaseHash == "" && doc.Path() != "":
		return nil, errors.New("baseHash is missing; config.get gives it")
	case in.BaseHash != "" && in.BaseHash != doc.Hash:
		return nil, fmt.Errorf("%w; use config.get again", edit.ErrStale)
	case in.Action == "config.patch":
		return tree.Patch(doc.Masked(), raw), nil
	}
	return raw, nil
}

// repeatedKey returns the path of a key under v whose earlier value the parser dropped, or "".
func repeatedKey(path string, v *json5.Value) string {
	for _, m := range v.Members {
		if m.Overrides > 0 {
			return tool.ChildPath(path, m.Key)
		}
		if found := repeatedKey(tool.ChildPath(path, m.Key), m.Value); found != "" {
			return found
		}
	}
	for i, item := range v.Items {
		if found := repeatedKey(tool.ItemPath(path, i), item); found != "" {
			return found
		}
	}
	return ""
}

func describeSaved(r *edit.Revision) string {
	sentences := []string{"Saved; the hash is now " + r.After.Hash}
	for _, key := range r.Unread() {
		sentences = append(sentences, key.String())
	}
	if slices.ContainsFunc(r.Changes, setsTimeZone) {
		sentences = append(sentences, "Existing jobs keep their times; to move one to this zone, update its schedule.tz or schedule.at")
	}
	last := "It holds from the next message, not yet in this turn."
	if r.NeedsRestart() {
		last = "A running gateway needs a restart for it."
	}
	return strings.Join(append(sentences, last), ". ")
}

func setsTimeZone(c tree.Change) bool { return strings.HasSuffix(c.Path.String(), ".userTimezone") }
