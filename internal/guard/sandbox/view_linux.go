package sandbox

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/chela-agent/chela/internal/guard/sandbox/guest"
)

const (
	programPaths = "/usr /bin /sbin /lib /lib32 /lib64 "
	// minimalPaths are what programs need to start.
	minimalPaths = programPaths + "/etc/alternatives /etc/fonts /etc/group /etc/hosts /etc/ld.so.cache /etc/localtime " +
		"/etc/nsswitch.conf /etc/passwd"
	// hostPaths are the system and what is installed on it. Services keep their data and sockets elsewhere.
	hostPaths = programPaths + "/etc /opt /snap /nix/store /gnu/store /var/lib/ca-certificates /var/cache/fontconfig " +
		"/sys/devices/system/cpu"

	ownDir = "/run/chela"
)

// A view is what a bubblewrap sandbox has besides its caller's mounts.
type view struct {
	flags  []string
	system Mounts // They are mounts, so that Hide applies to them too.
	empty  []string
	links  []Link
	files  []writtenFile
	// env comes before the caller's variables, and lastEnv after them.
	env, lastEnv []string
}

// A writtenFile exists only in the sandbox. One that covers a file of the host needs a mount.
type writtenFile struct {
	path, content string
	covers        bool
}

func minimalView() view {
	v := view{
		flags: strings.Fields("--hostname sandbox --tmpfs /tmp"),
		env:   []string{"HOME=/tmp", "LANG=C.UTF-8", "PATH=/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin"},
	}
	v.addSystem(minimalPaths)
	return v
}

// addSystem keeps links such as /bin as links, since programs find their files relative to themselves.
func (v *view) addSystem(paths string) {
	for path := range strings.FieldsSeq(paths) {
		if target, err := os.Readlink(path); err == nil && !strings.HasPrefix(path, "/etc/") {
			v.links = append(v.links, Link{path, target})
		} else if _, err := os.Stat(path); err == nil {
			v.system = append(v.system, Mount{Host: path, Guest: path})
		}
	}
}

// SystemFolders returns the folders of the system that a sandbox with a [HostView] shows.
func SystemFolders() []string { return strings.Fields(hostPaths) }

func (s Spec) hostView() view {
	v := view{empty: s.Host.Empty}
	v.addSystem(hostPaths)
	v.links = append(v.links, s.Host.Links...)
	for _, f := range s.Host.Files {
		v.files = append(v.files, writtenFile{path: f.Path, content: f.Content})
	}
	// The host's own table of names would give a program an address, where the owner is to be asked for a name.
	hostname, _ := os.Hostname()
	v.replace("/etc/hosts", "127.0.0.1 localhost "+hostname+"\n::1 localhost\n")
	v.replace("/etc/resolv.conf", "nameserver 127.0.0.1\n")
	if program, err := os.Executable(); err == nil && exists(program) {
		v.system = append(v.system, Mount{Host: program, Guest: ownDir + "/program"})
		for _, f := range standIns(ownDir+"/bin", ownDir+"/program", guest.CallAddress) {
			v.files = append(v.files, writtenFile{path: f.Path, content: f.Content})
		}
		v.lastEnv = []string{PathWith(ownDir+"/bin", s.Env)}
	}
	return v
}

// replace gives a file of /etc other content. It is often a link to a folder that the sandbox lacks.
func (v *view) replace(path, content string) {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		_, shown := v.system.ToGuest(target)
		v.files = append(v.files, writtenFile{path: target, content: content, covers: shown})
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// hostSecrets returns what a sandbox with a [HostView] must not show, though a mount may hold it.
func hostSecrets() []string { return append(hostSockets(), rootSecrets()...) }

// hostSockets lists the sockets that listen on the host. A read-only mount would not keep a command from connecting.
func hostSockets() (paths []string) {
	const listening = "00010000"
	table, _ := os.ReadFile("/proc/net/unix") // Without /proc, no sandbox starts.
	for line := range strings.Lines(string(table)) {
		columns, path, named := strings.Cut(strings.TrimSuffix(line, "\n"), " /")
		fields := strings.Fields(columns)
		isDatagram := len(fields) > 4 && fields[4] == "0002"
		if !named || !isDatagram && (len(fields) < 4 || fields[3] != listening) {
			continue
		}
		if target, err := filepath.EvalSymlinks("/" + path); err == nil {
			paths = append(paths, target)
		}
	}
	return paths
}

// rootSecrets lists what only root may read in /etc, if the user is root. Its permissions keep it from any other user.
var rootSecrets = sync.OnceValue(func() (paths []string) {
	const deepest = 3 // as in /etc/ssl/private
	if os.Geteuid() != 0 {
		return nil
	}
	_ = filepath.WalkDir("/etc", func(path string, entry fs.DirEntry, err error) error { // The function returns no failure.
		if err != nil || entry.Type() == fs.ModeSymlink {
			return nil
		}
		info, err := entry.Info()
		isSecret := err == nil && info.Mode().Perm()&0o004 == 0
		if isSecret && (entry.IsDir() || info.Size() > 0) {
			paths = append(paths, path)
		}
		if entry.IsDir() && (isSecret || strings.Count(path, "/") > deepest || path == "/etc/alternatives" || path == "/etc/ssl/certs") {
			return fs.SkipDir
		}
		return nil
	})
	return paths
})
