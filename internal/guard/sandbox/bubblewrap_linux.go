package sandbox

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/chela-agent/chela/internal/base/process"
	"github.com/chela-agent/chela/internal/guard/sandbox/guest"
)

const (
	// These flags are all in bubblewrap 0.6.1. The job has no terminal of the user's, so the sandbox can stay in its session, and be
	// ended with it.
	// /proc is read-only because root needs no capability to write the kernel's settings.
	isolation = "--unshare-all --unshare-user --cap-drop ALL --as-pid-1 --chdir / --proc /proc --remount-ro /proc --dev /dev"

	bubblewrapFix = "chela needs bubblewrap, and the right to create user namespaces, " +
		"which a container, AppArmor or the sysctl user.max_user_namespaces may withhold."
)

// A bwrap builds the arguments and files for one run of the bwrap program.
type bwrap struct {
	argv    []string
	files   []*os.File
	plan    *plan
	control *control
	mounted []guest.Mounted
}

func (s Spec) bubblewrap(script string) (process.Spec, error) {
	program, err := exec.LookPath("bwrap")
	if err != nil {
		return process.Spec{}, errors.New("bwrap is not on PATH; install the bubblewrap package")
	}
	view := minimalView()
	if s.Host != nil {
		view = s.hostView()
	}
	plan, layers, err := s.plan(view.system)
	if err != nil {
		return process.Spec{}, err
	}
	b := &bwrap{argv: slices.Concat([]string{program}, strings.Fields(isolation), view.flags), plan: plan}
	err = errors.Join(b.open(s), b.mount(layers, view))
	if err == nil {
		err = b.configure(s, script, view)
	}
	cleanUp := func() { b.cleanUp(s) }
	if err != nil {
		cleanUp()
		return process.Spec{}, err
	}
	b.add("--", fmt.Sprintf("/proc/self/fd/%d", guest.ProgramFD), guest.InitFlag)
	return process.Spec{Argv: b.argv, Files: b.files, LaunchError: b.launchError, Ended: b.control.ended, Cleanup: cleanUp}, nil
}

func (b *bwrap) add(args ...string) { b.argv = append(b.argv, args...) }

// open gives the first process its descriptors. Its program is the one that is running, even if an update has replaced the file.
func (b *bwrap) open(s Spec) error {
	control, socket, controlErr := newControl(s)
	config, configErr := memoryFile("")
	program, programErr := os.Open("/proc/self/exe")
	b.control, b.files = control, []*os.File{socket, config, program}
	return errors.Join(controlErr, configErr, programErr)
}

func (b *bwrap) configure(s Spec, script string, v view) error {
	file := b.files[guest.ConfigFD-guest.ControlFD]
	config := guest.Config{
		Script: script, Workdir: s.workdir(), Env: lastValues(slices.Concat(v.env, s.Env, v.lastEnv)),
		Mounts: b.mounted, Limits: s.Limits, Networked: s.Gate != nil, Lingers: s.Host != nil,
	}
	if err := json.NewEncoder(file).Encode(config); err != nil {
		return err
	}
	_, err := file.Seek(0, io.SeekStart)
	return err
}

func memoryFile(content string) (*os.File, error) {
	fd, err := unix.MemfdCreate("sandbox", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, err
	}
	file := os.NewFile(uintptr(fd), "sandbox")
	_, err = file.WriteAt([]byte(content), 0)
	return file, err
}

func (b *bwrap) mount(layers []layer, v view) error {
	for _, dir := range v.empty {
		layers = append(layers, layer{guest: dir, access: masked, folder: true})
	}
	slices.SortStableFunc(layers, func(a, b layer) int { return strings.Compare(a.guest, b.guest) })
	var sealed []string // only at the end, as other mounts may lie inside
	for i, l := range layers {
		switch {
		case i+1 < len(layers) && layers[i+1].guest == l.guest: // An empty folder covers it.
		case l.access == masked && l.folder:
			b.add("--tmpfs", l.guest)
			sealed = append(sealed, "--remount-ro", l.guest)
		case l.access == masked:
			b.add("--ro-bind", os.DevNull, l.guest)
		default:
			if err := b.bind(l); err != nil {
				return err
			}
		}
	}
	for _, link := range v.links {
		b.add("--symlink", link.Target, link.Path)
	}
	for _, f := range v.files {
		if err := b.write(f); err != nil {
			return err
		}
	}
	b.add(append(sealed, "--remount-ro", "/")...)
	return nil
}

// bind mounts a layer, and notes which file the first process must find there. It fails if
// a running command has put a link in the layer's path since it was planned.
func (b *bwrap) bind(l layer) error {
	fd, err := unix.Open(l.host, unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return fmt.Errorf("cannot mount %s: %w", l.host, err)
	}
	defer unix.Close(fd)
	var source unix.Stat_t
	opened, err := os.Readlink(fmt.Sprintf("/proc/self/fd/%d", fd))
	if err != nil || opened != l.host || unix.Fstat(fd, &source) != nil {
		return fmt.Errorf("%s changed while it was being mounted; try again", l.host)
	}
	flag := "--ro-bind"
	if l.access == writable {
		flag = "--bind"
	}
	b.add(flag, l.host, l.guest)
	device := uint64(source.Dev) //nolint:unconvert // Its type depends on the processor.
	b.mounted = append(b.mounted, guest.Mounted{Path: []byte(l.guest), Device: device, Inode: source.Ino, Writable: l.access == writable})
	return nil
}

func (b *bwrap) write(f writtenFile) error {
	file, err := memoryFile(f.content)
	if err != nil {
		return err
	}
	b.files = append(b.files, file)
	flag := "--file"
	if f.covers {
		flag = "--ro-bind-data"
	}
	b.add("--perms", "0555", flag, strconv.Itoa(2+len(b.files)), f.path)
	return nil
}

func (b *bwrap) launchError(output string) error {
	select {
	case err := <-b.control.failure:
		output = err.Error()
	default:
	}
	return launchError(bubblewrapFix)(output)
}

// cleanUp runs when the first process has gone, which is only after all the others.
func (b *bwrap) cleanUp(s Spec) {
	if b.control != nil {
		b.control.close()
	}
	if s.Gate != nil {
		s.Gate.Servers.Withdraw(s.Gate)
	}
	closeAll(b.files)
	b.plan.release(true)
}
