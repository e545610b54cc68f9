package cli_test

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
	"golang.org/x/sys/unix"
)

// terminal TYPED-AHEAD ANSWER ARG...
//
// runs chela at a terminal, where a line was typed before it starts, and gives
// the answer to its first question. The screen up to that question is on stdout.
func init() {
	commands["terminal"] = func(ts *testscript.TestScript, _ bool, args []string) {
		person, program := openTerminal(ts)
		defer person.Close()
		cmd := exec.Command("chela", args[2:]...)
		cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = ts.Getenv("WORK"), program, program, program
		for _, name := range []string{"HOME", "PATH", "TZ", "CHELA_NOW", "CHELA_DATABASE_URL"} {
			cmd.Env = append(cmd.Env, name+"="+ts.Getenv(name))
		}
		fmt.Fprintln(person, args[0])
		ts.Check(cmd.Start())
		ts.Check(program.Close())

		for screen, seen := bufio.NewReader(person), ""; !strings.HasSuffix(seen, "[N] no:"); {
			var err error
			seen, err = screen.ReadString(':')
			ts.Check(err)
			fmt.Fprint(ts.Stdout(), seen)
		}
		fmt.Fprintln(person, args[1])
		ts.Check(cmd.Wait())
	}
}

func openTerminal(ts *testscript.TestScript) (person, program *os.File) {
	person, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	ts.Check(err)
	ts.Check(unix.IoctlSetPointerInt(int(person.Fd()), unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetInt(int(person.Fd()), unix.TIOCGPTN)
	ts.Check(err)
	program, err = os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	ts.Check(err)
	return person, program
}
