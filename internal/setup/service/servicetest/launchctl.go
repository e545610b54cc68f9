//go:build unix

package servicetest

import (
	"encoding/xml"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

func launchctl() {
	if len(os.Args) < 3 {
		fail(64, "Usage: launchctl <subcommand> ...")
	}
	verb := os.Args[1]
	label, inDomain := strings.CutPrefix(os.Args[2]+"/", "gui/"+uid()+"/")
	if !inDomain || exists(statePath("down")) {
		fail(112, "Could not find domain for %s", os.Args[2])
	}
	label = strings.TrimSuffix(label, "/")
	switch j := jobNamed(label); {
	case verb == "bootstrap" && label == "" && len(os.Args) == 4:
		bootstrap(os.Args[3])
	case label == "" || len(os.Args) != 3:
		fail(64, "Usage: launchctl %s <service-target>", verb)
	case verb == "enable":
		check(os.RemoveAll(statePath("disabled")))
	case verb == "print":
		j.print(label)
	case verb == "bootout" && j.Argv == nil:
		fail(3, "Boot-out failed: 3: No such process")
	case verb == "bootout":
		j.Leaving = true
		j.save()
	default:
		fail(1, "Unrecognized subcommand: %s", verb)
	}
}

// print ends a job that is leaving only after showing it, as a real one outlasts its bootout.
func (j *job) print(label string) {
	switch {
	case j.Argv == nil:
		fail(113, "Bad request.\nCould not find service %q in domain for user gui: %s", label, uid())
	case j.alive():
		fmt.Printf("gui/%s/%s = {\n\tstate = running\n\tpid = %d\n\tlast exit code = (never exited)\n}\n", uid(), label, j.PID)
	default:
		fmt.Printf("gui/%s/%s = {\n\tstate = spawn scheduled\n\tlast exit code = 1\n}\n", uid(), label)
	}
	if j.Leaving {
		j.Argv, j.Leaving = nil, false
		j.stop()
	}
}

func bootstrap(file string) {
	var plist struct {
		Strings []string `xml:"dict>string"` // the label and the log
		Argv    []string `xml:"dict>array>string"`
		Names   []string `xml:"dict>dict>key"`
		Values  []string `xml:"dict>dict>string"`
	}
	data, err := os.ReadFile(file)
	info, _ := os.Stat(file)
	if err != nil || info.Mode()&0o022 != 0 || xml.Unmarshal(data, &plist) != nil || len(plist.Strings) != 2 ||
		!exists(filepath.Dir(plist.Strings[1])) || jobNamed(plist.Strings[0]).Argv != nil || exists(statePath("disabled")) {
		fail(5, "Bootstrap failed: 5: Input/output error")
	}
	j := jobNamed(plist.Strings[0])
	j.Argv, j.Environ = plist.Argv, nil
	for i, value := range plist.Values {
		j.Environ = append(j.Environ, plist.Names[i]+"="+value)
	}
	j.start()
}
