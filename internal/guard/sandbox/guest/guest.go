// Package guest is the part of chela that runs inside a sandbox: its first process, and the stand-ins for the chela
// and openclaw commands. It also has the messages that these exchange with the process outside.
//
// Any program that links the package can play both parts, and does so before its other packages have been initialised.
package guest

import "os"

// The first arguments that give a program one of the parts.
const (
	InitFlag   = "--sandbox-init"
	ClientFlag = "--sandbox-client" // It is followed by the address of a socket, and by chela's arguments.
	// OpenClawFlag is like ClientFlag, for the arguments of the openclaw command.
	OpenClawFlag = "--openclaw-client"
)

func init() {
	switch {
	case len(os.Args) == 2 && os.Args[1] == InitFlag:
		os.Exit(runInit())
	case len(os.Args) > 2 && (os.Args[1] == ClientFlag || os.Args[1] == OpenClawFlag):
		os.Exit(runClient(os.Args[2], Call{OpenClaw: os.Args[1] == OpenClawFlag, Args: os.Args[3:]}))
	}
}

// The descriptors that the first process is started with.
const (
	ControlFD = 3 + iota // a socket to the process outside
	ConfigFD             // a file that holds a [Config]
	ProgramFD            // the program itself
)

// CallAddress is where the stand-in for chela calls. It is abstract, and so belongs to the sandbox's network.
const CallAddress = "@chela"

// A Config tells the first process what to run. It travels in a file, as any user could read a
// command line, and a variable such as LD_PRELOAD would act on bubblewrap itself.
type Config struct {
	Script  string
	Workdir string
	Env     []string
	// Mounts are checked before the script starts, since an old bubblewrap follows a link that is swapped in while it mounts.
	Mounts []Mounted
	Limits Limits
	// Networked has the first process hand over the [Sockets], and wait for an answer.
	Networked bool
	// Lingers lets what the script leaves running go on.
	Lingers bool
}

// Mounted says which file a path must lead to.
type Mounted struct {
	Path          []byte // It need not be UTF-8.
	Device, Inode uint64
	Writable      bool
}

// Limits bound what a sandbox's processes use together. The zero of each is a default that fits the machine.
type Limits struct {
	Processes   int
	MemoryBytes int64
	// DiskReserve is how many bytes must stay free on each disk that can be written.
	DiskReserve int64
}

// Sockets are descriptors of the sandbox's network, in the order in which they are handed over.
const (
	NotifySocket   = iota // tells of each connect and listen, and holds it until it is answered
	ResolverSocket        // UDP, not yet bound, as only the process outside has the right to port 53
	GateSocket            // listens for the connections that are redirected
	CallSocket            // listens at [CallAddress]
	SupplySocket          // answers a byte, an address family, with a new TCP socket
	Sockets
)
