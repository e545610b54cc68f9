package config_test

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/chela-agent/chela/internal/config"
)

func allowing(entries string) string { return "{channels: {telegram: {allowFrom: [" + entries + "]}}}" }

// settled saves a config, has chela see it, and returns the owners.
func (h home) settled(text string) string {
	h.Helper()
	h.write(".chela/chela.json", text)
	c := h.load()
	if err := c.People.FirstOwners.Settle(); err != nil {
		h.Fatal(err)
	}
	return strings.Join(c.People.AllOwners(), " ")
}

func TestOwnersAreSettledOnce(t *testing.T) {
	const named = "{commands: {ownerAllowFrom: ['telegram:2']}, channels: {telegram: {allowFrom: [1]}}}"
	const withSlack = "{channels: {telegram: {allowFrom: [1]}, slack: {allowFrom: ['U2']}}}"
	const withMe = "{env: {ME: '1'}, channels: {telegram: {allowFrom: ['${ME}']}}}"
	// Each story is a config, then its owners, and so on.
	for name, story := range map[string][]string{
		"a friend who is added later":    {"{}", "", allowing("2"), ""},
		"a second id":                    {allowing("1"), "telegram:1", allowing("2, 1"), "telegram:1"},
		"one of two leaves":              {allowing("1, 2"), "", allowing("2"), ""},
		"the owner leaves, for good":     {allowing("1"), "telegram:1", allowing("2"), "", allowing("1"), ""},
		"the channel is removed":         {allowing("1"), "telegram:1", "{tools: {}}", "", allowing("1"), ""},
		"owners are named, for good":     {allowing("1"), "telegram:1", named, "telegram:2", allowing("1"), ""},
		"owners were named at first":     {named, "telegram:2", allowing("1"), ""},
		"a second channel":               {allowing("1"), "telegram:1", withSlack, "telegram:1"},
		"the config is blank for a time": {allowing("1"), "telegram:1", "{}", "", allowing("1"), "telegram:1"},
		"a variable is unset for a time": {allowing("1"), "telegram:1", allowing("'${ME}'"), "", allowing("1"), "telegram:1"},
		"a variable is unset at first":   {allowing("'${ME}'"), "", withMe, "telegram:1"},
		"an entry that names no id":      {allowing("'accessGroup:x'"), "", allowing("2"), ""},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHome(t, "")
			for i := 0; i < len(story); i += 2 {
				equal(t, h.settled(story[i]), story[i+1])
			}
		})
	}
}

func TestLoadingRecordsNothing(t *testing.T) {
	c := newHome(t, "-- .openclaw/openclaw.json --\n"+allowing("1")).load()
	equal(t, c.People.AllOwners(), []string{"telegram:1"})
	_, err := os.Stat(c.StateDir)
	equal(t, os.IsNotExist(err), true)
}

func TestADamagedRecordMakesNoOwner(t *testing.T) {
	c := newHome(t, allowing("1")+"\n-- .chela/pairing/owners.json --\n{").load()
	equal(t, strings.Contains(fmt.Sprint(c.People.FirstOwners.Settle()), "owners.json cannot be read"), true)
	equal(t, c.People.IsOwner("telegram", "1"), false)
}

func TestTheFirstOfSeveralProcessesDecides(t *testing.T) {
	h := newHome(t, allowing("1"))
	first := h.load()
	h.write(".chela/chela.json", allowing("1, 2"))
	var later []*config.Config
	for range 8 {
		c := h.load()
		equal(t, c.People.IsOwner("telegram", "1"), false) // it has found no record
		later = append(later, c)
	}
	equal(t, first.People.FirstOwners.Settle(), nil)
	var settling sync.WaitGroup
	for _, c := range later {
		settling.Go(func() {
			equal(t, c.People.FirstOwners.Settle(), nil)
			equal(t, c.People.AllOwners(), []string{"telegram:1"})
		})
	}
	settling.Wait()
}
