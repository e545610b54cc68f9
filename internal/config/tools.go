package config

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/chela-agent/chela/internal/config/schema"
	"github.com/chela-agent/chela/internal/config/tree"
)

// ToolPolicy is one layer of tool policy, as written. The zero value is a
// layer that the config does not have.
type ToolPolicy struct {
	// Key is the layer's dotted key in the config, for messages.
	Key       string
	Profile   string   `key:"profile" oneof:"minimal coding messaging full"`
	Allow     []string `key:"allow"`
	AlsoAllow []string `key:"alsoAllow"`
	Deny      []string `key:"deny"`
	// ByProvider is keyed by "provider" or "provider/model", in lower case.
	ByProvider map[string]ToolPolicy `key:"byProvider"`

	// err reports an unset variable here or under ByProvider.
	err error
}

// UnmarshalConfig decodes the layer. With an unset variable in it, the layer denies every tool.
func (p *ToolPolicy) UnmarshalConfig(d *schema.Decoder, n *tree.Node, _ schema.Rules) error {
	type fields ToolPolicy
	err := d.Decode(n, (*fields)(p))
	if err == nil {
		err = schema.CheckCaseRepeats(n.Find("byProvider"))
	}
	p.Key = n.Key()
	p.err = unsetVariable(d, n.Find("profile"), n.Find("allow"), n.Find("alsoAllow"), n.Find("deny"))
	if p.err != nil {
		// What the variable would have denied is unknown, so every tool is denied.
		p.Deny = []string{"*"}
		d.Warn(fmt.Sprintf("%v; until then %s allows no tool", p.err, p.Key))
	}
	for _, below := range sorted(p.ByProvider) {
		p.err = cmp.Or(p.err, below.err)
	}
	if p.ByProvider != nil {
		p.ByProvider = lowerKeys(p.ByProvider)
	}
	return err
}

// unsetVariable reports the first variable that is not set, at or below nodes. A node may be nil.
func unsetVariable(d *schema.Decoder, nodes ...*tree.Node) error {
	for _, n := range nodes {
		if n == nil {
			continue
		}
		if _, err := d.Expand(n.Text); err != nil {
			return n.Errorf("%w", err)
		}
		if err := unsetVariable(d, n.Children...); err != nil {
			return err
		}
	}
	return nil
}

// distinct keeps the first policy with each key.
func distinct(policies []ToolPolicy) []ToolPolicy {
	seen := map[string]bool{}
	return slices.DeleteFunc(policies, func(p ToolPolicy) bool {
		repeated := seen[p.Key]
		seen[p.Key] = true
		return repeated
	})
}
