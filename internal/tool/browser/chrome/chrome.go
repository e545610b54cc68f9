// Package chrome finds and starts Chrome or a browser that is built on it. The browser is controlled through pipes, so it opens no
// port to other programs, and it can reach the network only through the proxy that it is given.
package chrome

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/chela-agent/chela/internal/base/process"
	"github.com/chela-agent/chela/internal/base/timespan"
)

// Options say how to start a browser.
type Options struct {
	Program string
	// Profile is the folder of its cookies and other data. The caller sees to it that no other browser is using it.
	Profile string
	// Proxy is the host and port of the HTTP proxy that carries all its traffic.
	Proxy string
	// Headed gives it a window on the desktop.
	Headed bool
	// Args come before chela's own flags, which therefore win.
	Args []string
	Env  []string
}

// A Process is a running browser.
type Process struct {
	// In takes the protocol's calls, and Out gives its answers and events.
	In, Out *os.File

	jobs process.Table
	job  *process.Job
}

// preferences are those that no flag sets. With them a PDF is downloaded, WebRTC keeps to the proxy, and nothing is sent to the vendor.
// Its warning about a certificate offers no way on, which the model could take.
// The blocked schemes are those for which the browser starts another program without asking.
const preferences = `{
	"policy": {"url_blocklist": ["mailto:*", "news:*", "snews:*"]},
	"plugins": {"always_open_pdf_externally": true},
	"webrtc": {"ip_handling_policy": "disable_non_proxied_udp"},
	"net": {"network_prediction_options": 2},
	"alternate_error_pages": {"enabled": false},
	"autofill": {"profile_enabled": false, "credit_card_enabled": false},
	"browser": {"enable_spellchecking": false},
	"credentials_enable_service": false,
	"profile": {"password_manager_leak_detection": false},
	"safebrowsing": {"enabled": false},
	"search": {"suggest_enabled": false},
	"signin": {"allowed": false, "allowed_on_next_startup": false},
	"ssl": {"error_override_allowed": false},
	"translate": {"enabled": false}
}`

// nowhere stands in for the services that no flag switches off. Browsers refuse its port before they try to connect.
const nowhere = "http://127.0.0.1:1/"

func (o Options) flags() []string {
	flags := slices.Concat(o.Args, []string{
		"--remote-debugging-pipe", "--user-data-dir=" + o.Profile, "--no-startup-window", "--no-first-run", "--no-default-browser-check",
		"--password-store=basic", "--use-mock-keychain", "--disk-cache-size=67108864", "--mute-audio", "--deny-permission-prompts",

		// Nothing goes round the proxy: not the loopback, a look-up of a name, or UDP.
		"--proxy-server=http://" + o.Proxy, "--proxy-bypass-list=<-loopback>", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
		"--disable-quic", "--webrtc-ip-handling-policy=disable_non_proxied_udp",
		"--force-webrtc-ip-handling-policy=disable_non_proxied_udp",

		// It calls nothing by itself.
		"--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-default-apps", "--disable-extensions",
		"--disable-component-extensions-with-background-pages", "--disable-client-side-phishing-detection", "--disable-domain-reliability",
		"--disable-breakpad", "--disable-field-trial-config", "--metrics-recording-only", "--no-pings",
		"--gaia-url=" + nowhere, "--gcm-checkin-url=" + nowhere, "--component-updater=url-source=" + nowhere,
		"--disable-features=AimEnabled,AimServerEligibilityEnabled,AutofillServerCommunication,BackForwardCache,DialMediaRouteProvider," +
			"MediaRouter,NetworkTimeServiceQuerying,OptimizationHints,PreconnectToSearch,Prerender2,Translate,WebRtcHideLocalIpsWithMdns",

		// A tab that is not in front works like one that is.
		"--disable-background-timer-throttling", "--disable-backgrounding-occluded-windows", "--disable-renderer-backgrounding",
		"--disable-hang-monitor", "--disable-dev-shm-usage",
	})
	if !o.Headed {
		flags = append(flags, "--headless", "--disable-gpu", "--hide-scrollbars")
	}
	if os.Geteuid() == 0 { // It will not start as root otherwise.
		flags = append(flags, "--no-sandbox")
	}
	return append([]string{"--window-size=1280,900"}, flags...)
}

// Start starts a browser, which ends with chela at the latest.
func Start(o Options) (*Process, error) {
	if err := prepareProfile(o.Profile); err != nil {
		return nil, fmt.Errorf("cannot make the browser's profile: %w", err)
	}
	childIn, in, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer childIn.Close()
	out, childOut, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, in.Close())
	}
	defer childOut.Close()
	p := &Process{In: in, Out: out}
	argv := slices.Concat([]string{o.Program}, o.flags(), pipeFlags(childIn, childOut))
	p.job, err = p.jobs.Start(process.Spec{Argv: argv, Env: o.Env, Files: []*os.File{childIn, childOut}})
	if err != nil {
		return nil, errors.Join(err, in.Close(), out.Close())
	}
	go func() { // What a dead browser left running could hold the pipe open.
		p.job.Watch(context.Background(), 0)
		p.Stop()
	}()
	return p, nil
}

func prepareProfile(dir string) error {
	if err := os.MkdirAll(filepath.Join(dir, "Default"), 0o700); err != nil {
		return err
	}
	// A lock that was left by a crash under another host name, as in a container, would keep the browser from starting.
	_ = os.Remove(filepath.Join(dir, "SingletonLock"))
	return os.WriteFile(filepath.Join(dir, "Default", "Preferences"), []byte(preferences), 0o600)
}

// exitTime is how long the browser's processes get to end by themselves. Those that save the profile may outlast the first.
const exitTime = 5 * time.Second

// Stop closes the browser's input, which asks it to end, and kills what is left of it after a while.
func (p *Process) Stop() {
	p.In.Close()
	for deadline := time.Now().Add(exitTime); p.job.Alive() && time.Now().Before(deadline); {
		timespan.Wait(context.Background(), 10*time.Millisecond)
	}
	p.jobs.Close()
	p.Out.Close()
}

// LogTail returns the end of what the browser has printed, which says why it did not start.
func (p *Process) LogTail() string {
	const shown = 4
	lines := strings.Split(strings.TrimSpace(p.job.Log()), "\n")
	if fatal := slices.IndexFunc(lines, func(line string) bool { return strings.Contains(line, ":FATAL:") }); fatal >= 0 {
		lines = lines[:fatal+1] // A stack trace follows.
	}
	return fmt.Sprintf("%.1000s", strings.Join(lines[max(0, len(lines)-shown):], "\n"))
}
