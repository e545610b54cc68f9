//go:build unix

package servicetest

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
)

func systemctl() {
	if len(os.Args) < 3 || os.Args[1] != "--user" {
		fail(1, "Interactive authentication required.")
	}
	if exists(statePath("down")) {
		fail(1, "Failed to connect to bus: No medium found")
	}
	if len(os.Args) == 3 && os.Args[2] == "daemon-reload" {
		return
	}
	last := len(os.Args) - 1
	verb, unit := strings.Join(os.Args[2:last], " "), os.Args[last]
	j := jobNamed(unit)
	switch verb {
	case "show --property=SubState,MainPID":
		j.show()
	case "enable":
		j.readUnit(unit)
	case "disable --now":
		j.readUnit(unit)
		j.Argv = nil
		j.stop()
	case "stop", "restart":
		if j.Argv == nil {
			fail(5, "Failed to %s %s: Unit %[2]s not loaded.", verb, unit)
		}
		if j.stop(); verb == "restart" {
			j.start()
		}
	default:
		fail(1, "Unknown command verb %s.", verb)
	}
}

func (j *job) show() {
	switch {
	case j.alive():
		fmt.Printf("MainPID=%d\nSubState=running\n", j.PID)
	case j.PID != 0:
		fmt.Print("MainPID=0\nSubState=auto-restart\n")
	default:
		fmt.Print("MainPID=0\nSubState=dead\n")
	}
}

func (j *job) readUnit(unit string) {
	text, err := os.ReadFile(filepath.Join(os.Getenv("HOME"), ".config", "systemd", "user", unit))
	if err != nil {
		fail(1, "Unit file %s does not exist.", unit)
	}
	j.Argv, j.Environ = nil, nil
	for line := range strings.Lines(string(text)) {
		switch key, value, _ := strings.Cut(line, "="); key {
		case "ExecStart":
			j.Argv = unitWords(value)
		case "Environment":
			j.Environ = append(j.Environ, unitWords(value)...)
		}
	}
	if j.Argv == nil || !filepath.IsAbs(j.Argv[0]) || strings.ContainsAny(j.Argv[0], `"'\`) {
		fail(1, "Unit %s has a bad unit file setting.", unit)
	}
	for i, arg := range j.Argv[1:] {
		j.Argv[i+1] = undouble(arg, "$")
	}
	j.save()
}

func unitWords(value string) (words []string) {
	for _, word := range regexp.MustCompile(`"(\\.|[^"\\])*"|\S+`).FindAllString(undouble(value, "%"), -1) {
		if word[0] == '"' {
			var err error
			word, err = strconv.Unquote(word)
			check(err)
		}
		words = append(words, word)
	}
	return words
}

// undouble refuses a lone sign, which systemd would take for a specifier or a variable.
func undouble(text, sign string) string {
	if strings.Contains(strings.ReplaceAll(text, sign+sign, ""), sign) {
		fail(1, "Failed to resolve %s in %s", sign, text)
	}
	return strings.ReplaceAll(text, sign+sign, sign)
}

func loginctl() {
	if strings.Join(os.Args[1:], " ") == "--no-ask-password enable-linger "+uid() {
		if exists(statePath("strict")) {
			fail(1, "Could not enable linger: Access denied")
		}
		check(os.WriteFile(statePath("linger"), nil, 0o600))
		return
	}
	if strings.Join(os.Args[1:], " ") != "show-user --property=Linger "+uid() {
		fail(1, "Unknown command verb or user.")
	}
	if exists(statePath("linger")) {
		fmt.Println("Linger=yes")
	} else {
		fmt.Println("Linger=no")
	}
}
