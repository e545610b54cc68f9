package browser

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"runtime"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/tool/browser/chrome"
)

const (
	// ownProfile has OpenClaw's name for it, which skills use.
	ownProfile = "openclaw"
	// temporaryProfile has no logins, serves one conversation, and is deleted when its browser ends.
	temporaryProfile = "temporary"
)

// A profile is a set of cookies and logins, and the way to start a browser on it.
type profile struct {
	name    string
	program string // as the config gives it, or ""
	headed  bool
	args    []string
	// upstream is the user's own proxy, or nil.
	upstream *url.URL
}

// isUsersOwn reports whether a profile is one of OpenClaw's that work the browser on the user's desktop.
func isUsersOwn(settings config.Browser, name string) bool {
	entry, listed := settings.Profiles[name]
	if !listed {
		return name == "user" || name == "chrome"
	}
	return entry.Driver == "existing-session" || entry.Driver == "extension"
}

func defaultProfile(settings config.Browser) string {
	if isUsersOwn(settings, settings.DefaultProfile) {
		return ownProfile
	}
	return cmp.Or(settings.DefaultProfile, ownProfile)
}

func profileNames(settings config.Browser) []string {
	names := append(slices.Collect(maps.Keys(settings.Profiles)), ownProfile, temporaryProfile, defaultProfile(settings))
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return isUsersOwn(settings, name) })
}

func describeProfiles(settings config.Browser, inUse profile) string {
	return fmt.Sprintf("Profiles: %s. This call's is %s.", strings.Join(profileNames(settings), ", "), inUse.name)
}

// findProfile returns the profile with a name, or the default one for "".
func findProfile(cfg *config.Config, name string) (profile, error) {
	settings, err := cfg.BrowserSettings()
	if err != nil {
		return profile{}, err
	}
	name = cmp.Or(name, defaultProfile(settings))
	entry, listed := settings.Profiles[name]
	switch {
	case isUsersOwn(settings, name):
		return profile{}, fmt.Errorf("the profile %q is the user's own browser, which chela does not work; leave profile out", name)
	case settings.AttachOnly || entry.AttachOnly || settings.Endpoint.IsSet() || entry.Endpoint.IsSet():
		return profile{}, errors.New("the config's attachOnly or cdpUrl asks for a browser that runs already, and chela uses only " +
			"one that it starts; the owner can remove that setting")
	case name == "clawd" && !listed: // The own profile's earlier name.
		name = ownProfile
	case !slices.Contains(profileNames(settings), name):
		return profile{}, fmt.Errorf("there is no profile %.40q, only %s", name, strings.Join(profileNames(settings), ", "))
	}
	headless := cmp.Or(entry.Headless, settings.Headless, new(true))
	p := profile{name: name, headed: !*headless && hasDisplay(cfg)}
	if p.program, err = programOf(cfg, entry.Program.Or(settings.Program)); err != nil {
		return profile{}, err
	}
	p.args, p.upstream, err = readArgs(settings.ExtraArgs)
	return p, err
}

// programOf leaves a bare name to be looked for on PATH.
func programOf(cfg *config.Config, setting config.Text) (string, error) {
	if name, err := setting.Value(); err != nil || !strings.ContainsAny(name, `/\`) {
		return name, err
	}
	return cfg.Source.ResolvePath(setting)
}

// readArgs returns the flags of browser.extraArgs that are passed on, and the proxy that one of them names.
func readArgs(extra []string) (args []string, upstream *url.URL, err error) {
	for _, arg := range extra {
		name, value, _ := strings.Cut(strings.TrimLeft(arg, "-"), "=")
		switch {
		case name == "proxy-server":
			if !strings.Contains(value, "://") {
				value = "http://" + value
			}
			if upstream, err = url.Parse(value); err != nil || strings.ContainsAny(upstream.Host, "=;,") {
				return nil, nil, errors.New("--proxy-server in browser.extraArgs must be one address, such as http://proxy.lan:3128")
			}
		case name == "proxy-pac-url" || strings.HasPrefix(name, "host-r"):
			return nil, nil, fmt.Errorf("browser.extraArgs has --%s, which chela's network gate cannot follow; "+
				"the owner can use --proxy-server or browser.ssrfPolicy instead", name)
		case !isWithheld(arg):
			args = append(args, arg)
		}
	}
	return args, upstream, nil
}

// isWithheld reports whether a flag would open a way round the gate, the profile or the browser's own protections.
func isWithheld(arg string) bool {
	parts := []string{"proxy", "sandbox", "remote-", "web-security", "file-access", "user-data-dir", "profile-directory", "webrtc", "quic"}
	return !strings.HasPrefix(arg, "--") || slices.ContainsFunc(parts, func(part string) bool {
		name, _, _ := strings.Cut(arg, "=")
		return strings.Contains(name, part) && name != "--proxy-server"
	})
}

// Check returns why the default profile's browser could not be started, as far as that is known without trying.
func Check(cfg *config.Config) error {
	p, err := findProfile(cfg, "")
	if err != nil {
		return err
	}
	_, err = chrome.Find(p.program)
	return err
}

// PassedOver describes the settings that have no effect.
func PassedOver(settings config.Browser) (notes []string) {
	if isUsersOwn(settings, settings.DefaultProfile) {
		notes = append(notes, "browser.defaultProfile is your desktop's browser, which chela does not work; it uses a profile of its own")
	}
	for _, arg := range settings.ExtraArgs {
		if name, _, _ := strings.Cut(arg, "="); isWithheld(arg) {
			notes = append(notes, fmt.Sprintf("%s in browser.extraArgs is not passed on, as it would weaken a guard", name))
		}
	}
	return notes
}

// hasDisplay reports whether a window could be shown.
func hasDisplay(cfg *config.Config) bool {
	return runtime.GOOS == "darwin" || runtime.GOOS == "windows" || cfg.Env.Get("DISPLAY") != "" || cfg.Env.Get("WAYLAND_DISPLAY") != ""
}
