package config

import (
	"cmp"
	"slices"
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

func (p *ToolPolicy) decodeFrom(c *Config, n *node, _ rules) error {
	type fields ToolPolicy
	err := c.decode(n, (*fields)(p))
	if err == nil {
		err = checkCaseRepeats(n.find("byProvider"))
	}
	p.Key = n.key()
	// What the variable would have withheld is unknown, so all is.
	if p.err = c.unsetVariable(n.find("profile"), n.find("allow"), n.find("alsoAllow"), n.find("deny")); p.err != nil {
		p.Deny = []string{"*"}
		c.warnf("%v; until then %s allows no tool", p.err, p.Key)
	}
	for _, below := range sorted(p.ByProvider) {
		p.err = cmp.Or(p.err, below.err)
	}
	if p.ByProvider != nil {
		p.ByProvider = lowerKeys(p.ByProvider)
	}
	return err
}

// unsetVariable reports the first in nodes, which may be nil, or below them.
func (c *Config) unsetVariable(nodes ...*node) error {
	for _, n := range nodes {
		if n == nil {
			continue
		}
		if _, err := c.env.expand(n.text); err != nil {
			return n.errorf("%w", err)
		}
		if err := c.unsetVariable(n.children...); err != nil {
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
