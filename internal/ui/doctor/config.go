package doctor

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/tool/mcp"
)

// A configChecker examines the settings and files that belong to no one agent.
type configChecker struct {
	*collector
	cfg *config.Config
}

// keys gives each likely typo a finding, and the other unread keys one between them, as OpenClaw's configs have many.
// Those of a missing feature are left to [configChecker.features].
func (c *configChecker) keys() {
	missing := c.cfg.MissingFeatures()
	var unread []string
	for _, key := range c.cfg.Unsupported() {
		switch {
		case slices.ContainsFunc(missing, func(m config.MissingFeature) bool { return m.Covers(key.Key) }):
		case key.Hint == "":
			unread = append(unread, key.Key)
		default:
			problem := fmt.Sprintf("is not a key that chela reads (%s:%d)", key.File, key.Line)
			c.add(Unsupported, key.Key, problem, "rename it to "+key.Hint+", if that was meant")
		}
	}
	if len(unread) > 0 {
		c.put(Finding{
			Kind: Unsupported, Subject: "config keys", Problem: "these have no effect in chela: " + someOf(unread),
			Fix: "none is needed; `chela doctor --json` lists them all", Keys: unread,
		})
	}
	for _, fault := range c.cfg.Faults() {
		place, problem, _ := strings.Cut(fault.Error(), ": ")
		c.add(Broken, place, problem, "correct the value; what reads it fails until then")
	}
}

// drift reports the changes to OpenClaw's config that chela's copy of it lacks. One that may take a right away counts as broken.
func (c *configChecker) drift() {
	d := c.cfg.Drift()
	if d.Notice() == "" {
		return
	}
	kind := Skipped
	if d.Err != nil || d.MayNarrow() {
		kind = Broken
	}
	c.add(kind, d.Original, d.Problem(), d.Fix())
}

func (c *configChecker) servers(version string) {
	servers := mcp.Load(c.cfg, version)
	defer servers.Close()
	for _, server := range servers.All {
		if err := server.CheckProgram(); err != nil {
			c.add(Broken, "MCP server "+err.Server, err.Cause, "install the program, or mend its entry in mcp.servers")
		}
		if problem, fix := server.CheckSignIn(); problem != nil {
			c.add(Broken, "MCP server "+problem.Server, problem.Cause, fix)
		}
	}
}

// secretFiles names the files that hold a secret which another user of this machine can read.
func (c *configChecker) secretFiles() {
	if runtime.GOOS == "windows" { // File modes say nothing of access there.
		return
	}
	for _, path := range c.cfg.Secrets.Paths() {
		if !openToOthers(path) {
			continue
		}
		data, err := os.ReadFile(path)
		if err == nil && c.mask(string(data)) != string(data) {
			c.add(Unsafe, path, "holds a secret, and other users of this machine can read it", fmt.Sprintf("`chmod 600 %q`", path))
		}
	}
}

// openToOthers is false for a link, whose target is listed too.
func openToOthers(path string) bool {
	info, err := os.Lstat(path)
	if err != nil || !info.Mode().IsRegular() || info.Mode()&0o044 == 0 {
		return false
	}
	dir, err := os.Stat(filepath.Dir(path))
	return err == nil && dir.Mode()&0o011 != 0
}

func (c *configChecker) gateway(fault error) {
	if fault != nil {
		c.addError(Broken, "the gateway", fault.Error(), "mend that setting; the gateway cannot start until then")
		return
	}
	if c.cfg.Gateway.Network.Value.Bind == "lan" {
		c.add(Unsafe, "gateway.bind", "is lan, so the token and the conversations cross the network in the clear",
			"set it to loopback, and reach it through SSH, a VPN or a TLS proxy")
	}
}
