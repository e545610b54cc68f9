package edit

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/chela-agent/chela/internal/base/json5"
	"github.com/chela-agent/chela/internal/base/redact"
	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/config/tree"
)

// Masked is [Document.Value] with [redact.Mask] for each value that is a secret,
// holds one, or stands where one may. A lone ${NAME} and a reference stay.
func (d *Document) Masked() *json5.Value {
	m := masker{
		holdsSecret: d.config.Secrets.Detector(),
		variable:    regexp.MustCompile(`^(Bearer )?\$\{\w+\}$`),
		// This matches a URL with a user, a query or a long random part, as a webhook's has; or TOKEN=… in a command.
		private: regexp.MustCompile(`://[^/\s]*@|://\S*(\?|/[^/\s]*[\w-]{24})|(?i:key|token|secret|password)=[^$\s]`),
	}
	v := d.Value()
	m.mask(v, "", false)
	return v
}

type masker struct {
	holdsSecret       func(text string) bool
	variable, private *regexp.Regexp
}

func (m masker) mask(v *json5.Value, name string, within bool) {
	secret := within || mayNameSecret(name)
	switch v.Kind {
	case json5.Object:
		isReference := v.Get("source") != nil && v.Get("id") != nil
		for _, member := range v.Members {
			m.mask(member.Value, member.Key, !isReference && (secret || name == "env" || name == "headers"))
		}
	case json5.Array:
		secret = secret || config.IsSecretName(strings.TrimSuffix(name, "s")) // The name may be a plural, such as apiKeys.
		afterFlag := false
		for _, item := range v.Items { // The items may be a program's arguments.
			flag, _, hasValue := strings.Cut(strings.ReplaceAll(item.Text, ":", "="), "=")
			named := config.IsSecretName(flag) || flag == "--key"
			m.mask(item, "", secret || afterFlag || named && hasValue)
			afterFlag = named && !hasValue && strings.HasPrefix(flag, "-")
		}
	case json5.String, json5.Number:
		if v.Text != "" && !m.variable.MatchString(v.Text) && (secret || m.holdsSecret(v.Text) || m.private.MatchString(v.Text)) {
			*v = json5.Value{Kind: json5.String, Text: redact.Mask}
		}
	}
}

// mayNameSecret is wider than config.IsSecretName, since a mask too many does no harm here.
func mayNameSecret(name string) bool {
	switch name {
	case "key", "keys", "pass", "credentials", "serviceAccount", "identityData", "connectionString", "dsn":
		return true
	}
	return config.IsSecretName(name) || strings.HasSuffix(name, "Key") && name != "mainKey" && !strings.HasSuffix(name, "essionKey")
}

// Unmask returns a changed copy of [Document.Masked] with the hidden values back
// in their places. A mask anywhere else is an error, so none is ever written and
// no secret can be moved.
func (d *Document) Unmask(changed *json5.Value) (*json5.Value, error) {
	return unmask(nil, changed, d.Masked(), d.Value())
}

func unmask(at tree.Path, changed, masked, actual *json5.Value) (_ *json5.Value, err error) {
	if strings.Contains(changed.Text, redact.Mask) {
		if !json5.Equal(changed, masked) {
			return nil, fmt.Errorf("%s: %q keeps a hidden value only where it was, unchanged", at, redact.Mask)
		}
		return actual, nil
	}
	v := &json5.Value{Kind: changed.Kind, Text: changed.Text, Members: slices.Clone(changed.Members)}
	shown, hidden := masked.ByKey(), actual.ByKey()
	for i, m := range v.Members {
		v.Members[i].Value, err = unmask(at.Child(m.Key), m.Value, shown[m.Key], hidden[m.Key])
		if err != nil {
			return nil, err
		}
	}
	for _, pair := range json5.Align(tree.OrEmpty(masked).Items, changed.Items) {
		if pair.New < 0 {
			continue
		}
		var item, shown, hidden *json5.Value = changed.Items[pair.New], nil, nil
		// An item that takes another's place must not get its secrets.
		if pair.Old >= 0 && tree.SameEntry(item, masked.Items[pair.Old]) {
			shown, hidden = masked.Items[pair.Old], actual.Items[pair.Old]
		}
		item, err = unmask(at.Child(strconv.Itoa(pair.New)), item, shown, hidden)
		if err != nil {
			return nil, err
		}
		v.Items = append(v.Items, item)
	}
	return v, nil
}
