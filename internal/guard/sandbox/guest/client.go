package guest

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
)

// A Call asks the process outside to run one of chela's commands, which need state that a sandbox does not show.
type Call struct {
	// OpenClaw says that the arguments were given to openclaw, and not to chela.
	OpenClaw bool
	Args     []string
	Dir      string
}

// A Reply is the outcome of a [Call].
type Reply struct {
	Output string
	Errors string // It is for standard error.
	Code   int
}

func runClient(address string, request Call) int {
	reply, err := call(address, request)
	if err != nil {
		fmt.Fprintln(os.Stderr, "chela: the process that started this command did not answer:", err)
		return 1
	}
	fmt.Print(reply.Output)
	fmt.Fprint(os.Stderr, reply.Errors)
	return reply.Code
}

func call(address string, request Call) (reply Reply, err error) {
	request.Dir, err = os.Getwd()
	if err != nil {
		return reply, err
	}
	conn, err := net.Dial("unix", address)
	if err != nil {
		return reply, err
	}
	defer conn.Close()
	if err := json.NewEncoder(conn).Encode(request); err != nil {
		return reply, err
	}
	err = json.NewDecoder(conn).Decode(&reply)
	return reply, err
}
