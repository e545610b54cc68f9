package doctor

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/channel/route"
	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/guard/execenv"
	"github.com/chela-agent/chela/internal/ui/report"
)

func (e *exam) guards(p agent.Preview) {
	e.sharedHeartbeat()
	if why := e.explain("exec is off: "); why != "" {
		e.addError(Broken, "exec", "no command runs: "+why, "remove that setting, if you can do without the limit")
	}
	for _, typo := range p.Policy.Typos(p.AllTools) {
		e.explain(typo)
		key, problem, _ := strings.Cut(typo, ": ")
		e.add(Unsafe, key, problem, "correct the name; `chela policy explain` lists the tools")
	}
	if only := e.session.Agent.WorkspaceOnly; !only.Value && !p.Policy.Sandboxed {
		e.add(Unsafe, only.Key, "the model can read and write files outside the workspace", "remove the key, or set it to true")
	}
	if !p.Policy.Permits("exec").Allowed || p.Policy.Sandboxed {
		return
	}
	const unasked = "any text that the model reads can have it run a command on this machine"
	switch rules, err := p.Env.Approvals(); {
	case err != nil:
		e.add(Broken, "exec", err.Error(), "mend or delete that file")
	case rules.Security.Value == "full" && rules.Ask.Value != "always":
		e.add(Unsafe, rules.Security.Key, "is full, so "+unasked, "set it to allowlist, or set "+e.key("sandbox.mode")+" to all")
	case rules.AskFallback.Value == "full":
		e.add(Unsafe, rules.AskFallback.Key, "is full, so when nobody is there to ask, "+unasked, "set it to deny")
	}
}

// sandbox is tried also where only other conversations than this one run in it.
func (e *exam) sandbox(ctx context.Context) {
	box := e.session.Agent.Sandbox
	if box.Mode.Value == "off" {
		return
	}
	err := execenv.TrySandbox(ctx, box)
	if err == nil || ctx.Err() != nil {
		return
	}
	problem := strings.ReplaceAll(err.Error(), "\n", "; ")
	if chosenBy := box.Backend.Key; strings.Contains(chosenBy, ".docker.") {
		problem = strings.Replace(problem, "use the bubblewrap backend", "remove "+chosenBy+" and any other setting that needs it", 1)
	}
	e.addError(Broken, box.Mode.Key, problem, "mend what this names; sandboxed commands fail until then")
}

// secretFiles names those that hold a secret which another user of this machine can read.
func (e *exam) secretFiles() {
	if runtime.GOOS == "windows" { // whose modes say nothing of access
		return
	}
	for _, path := range e.session.Runtime.Config.SecretPaths() {
		if !openToOthers(path) {
			continue
		}
		if data, err := os.ReadFile(path); err == nil && e.session.Runtime.Mask(string(data)) != string(data) {
			e.add(Unsafe, path, "holds a secret, and other users of this machine can read it", fmt.Sprintf("`chmod 600 %q`", path))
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

func (e *exam) gateway(fault error) {
	if fault != nil {
		e.addError(Broken, "the gateway", fault.Error(), "mend that setting; the gateway cannot start until then")
		return
	}
	var settings struct {
		Bind string `key:"bind"`
	}
	if e.session.Runtime.Config.Section("gateway", &settings) == nil && settings.Bind == "lan" {
		e.add(Unsafe, "gateway.bind", "is lan, so the token and the conversations cross the network in the clear", "set it to loopback, and reach it through SSH, a VPN or a TLS proxy")
	}
}

// owners names those whom chela took for owners unasked, until doctor has done so once.
func (e *exam) owners() {
	if _, err := e.session.Runtime.Config.FirstOwners(); err != nil {
		e.add(Broken, "the owners", err.Error(), "name them with "+route.NameOwners("CHANNEL:YOUR_ID")+", and delete that file")
	}
	for _, owner := range e.session.Runtime.Config.UnshownOwners(config.InDoctor) {
		e.add(Unsafe, owner.String(), "is an owner, as the only id that its channel allowed when chela first saw the config",
			"nothing, if that is you; otherwise name the owners with "+route.NameOwners(owner.Channel+":YOUR_ID"))
	}
}

func (e *exam) channels(channels []report.Channel) {
	e.owners()
	router := route.New(e.session.Runtime.Config)
	for _, c := range channels {
		name := fmt.Sprintf("%s (%s)", c.Service, c.Account)
		if err := router.Problem(c.Service, c.Account); err != nil {
			c.Problem = cmp.Or(c.Problem, err.Error())
		}
		if c.Problem != "" && c.State != "off" {
			e.addError(Broken, name, c.Problem, "the gateway keeps trying; if this lasts, check the network and the service's own status")
			continue
		}
		if c.Problem != "" {
			e.addError(Broken, name, c.Problem, "mend channels."+c.Service+"; see `chela docs channels`")
			continue
		}
		if hint := route.OwnerHint(e.session.Runtime.Config, c.Service); hint != "" {
			e.addError(Skipped, c.Service, hint, "see `chela docs channels`")
		}
		for _, warning := range router.Warnings(c.Service) {
			e.addError(Skipped, c.Service, warning, "see `chela docs channels`")
		}
		if key := router.OpenToAll(c.Service, c.Account); key != "" {
			e.add(Unsafe, key, "lets anyone talk to the model, at your cost", "list who may, in allowFrom; see `chela docs channels`")
		}
	}
}
