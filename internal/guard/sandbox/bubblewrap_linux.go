package sandbox

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/chela-agent/chela/internal/base/process"
)

const (
	// Without --disable-userns, a command could leave its mounts behind and rename what they pin.
	// /proc is read-only because root needs no capability to write the kernel's settings.
	isolation = "--unshare-all --unshare-user --disable-userns --cap-drop ALL --new-session --die-with-parent " +
		"--hostname sandbox --setenv PATH /usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin " +
		"--proc /proc --remount-ro /proc --dev /dev --tmpfs /tmp"

	systemPaths = "/usr /bin /sbin /lib /lib32 /lib64 /etc/alternatives /etc/fonts /etc/group /etc/hosts " +
		"/etc/ld.so.cache /etc/localtime /etc/nsswitch.conf /etc/passwd"

	bubblewrapFix = "chela needs bubblewrap 0.10 or later, and the right to create user namespaces, " +
		"which a container, AppArmor or the sysctl user.max_user_namespaces may withhold. Or use the docker backend."
)

// A bwrap builds the arguments and files for one run of the bwrap program.
type bwrap struct {
	argv  []string
	files []*os.File
	plan  *plan
	info  *os.File // where bwrap reports the sandbox's first process
}

func (s Spec) bubblewrap(e entry) (process.Spec, error) {
	program, err := exec.LookPath("bwrap")
	if err != nil {
		return process.Spec{}, errors.New("bwrap is not on PATH; install the bubblewrap package, or use the docker backend")
	}
	b := &bwrap{argv: append([]string{program}, strings.Fields(isolation)...)}
	plan, layers, err := s.plan(b.system())
	if err != nil {
		return process.Spec{}, err
	}
	b.plan = plan
	if err := errors.Join(b.askForInfo(), b.mount(layers)); err != nil {
		b.cleanUp()
		return process.Spec{}, err
	}
	b.add("--", "/bin/sh")
	b.add(e.args...)
	return process.Spec{Argv: b.argv, Env: e.env, Files: b.files, LaunchError: launchError(bubblewrapFix), Cleanup: b.cleanUp}, nil
}

func (b *bwrap) add(args ...string) { b.argv = append(b.argv, args...) }

// pass hands a file to bwrap, and returns its descriptor there.
func (b *bwrap) pass(file *os.File) string {
	b.files = append(b.files, file)
	return strconv.Itoa(2 + len(b.files))
}

// system returns the system's files as mounts, so that Hide applies to them too.
// Links such as /bin stay links, as programs find their files relative to themselves.
func (b *bwrap) system() (mounts Mounts) {
	for path := range strings.FieldsSeq(systemPaths) {
		if target, err := os.Readlink(path); err == nil && !strings.HasPrefix(path, "/etc/") {
			b.add("--symlink", target, path)
		} else if _, err := os.Stat(path); err == nil {
			mounts = append(mounts, Mount{Host: path, Guest: path})
		}
	}
	return mounts
}

func (b *bwrap) askForInfo() error {
	r, w, err := os.Pipe()
	if err == nil {
		b.info = r
		b.add("--info-fd", b.pass(w))
	}
	return err
}

func (b *bwrap) mount(layers []layer) error {
	var sealed []string // only at the end, as other mounts may lie inside
	for _, l := range layers {
		switch {
		case l.access == masked && l.folder:
			b.add("--tmpfs", l.guest)
			sealed = append(sealed, "--remount-ro", l.guest)
		case l.access == masked:
			b.add("--ro-bind", os.DevNull, l.guest)
		default:
			source, err := openExactly(l.host)
			if err != nil {
				return err
			}
			flag := "--ro-bind-fd"
			if l.access == writable {
				flag = "--bind-fd"
			}
			b.add(flag, b.pass(source), l.guest)
		}
	}
	b.add(append(sealed, "--remount-ro", "/")...)
	return nil
}

// openExactly opens a path to be mounted. It fails if a running command has put a link in the path since it was
// planned.
func openExactly(path string) (*os.File, error) {
	file, err := os.OpenFile(path, unix.O_PATH, 0)
	if err != nil {
		return nil, err
	}
	if opened, err := os.Readlink(fmt.Sprintf("/proc/self/fd/%d", file.Fd())); err != nil || opened != path {
		file.Close()
		return nil, fmt.Errorf("%s changed while it was being mounted; try again", path)
	}
	return file, nil
}

func (b *bwrap) cleanUp() {
	for _, file := range b.files {
		file.Close()
	}
	b.plan.release(len(b.plan.placeholders) > 0 && b.awaitEnd())
	b.info.Close()
}

// awaitEnd reports whether the sandbox is empty. bwrap exits a moment before the
// kernel has killed what the command left running; the first process goes last.
func (b *bwrap) awaitEnd() bool {
	const timeout = 2 * time.Second
	var info struct {
		PID int `json:"child-pid"`
	}
	if b.info.SetReadDeadline(time.Now().Add(timeout)) != nil {
		return false
	}
	if err := json.NewDecoder(b.info).Decode(&info); err != nil {
		return !errors.Is(err, os.ErrDeadlineExceeded) // it never started
	}
	fd, err := unix.PidfdOpen(info.PID, 0)
	if err != nil {
		return errors.Is(err, unix.ESRCH)
	}
	defer unix.Close(fd)
	for {
		n, err := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, int(timeout.Milliseconds()))
		if !errors.Is(err, unix.EINTR) {
			return n > 0
		}
	}
}
