//go:build unix

// Package pgserver runs a scratch PostgreSQL server on loopback, for tests and
// measurements. It needs initdb and pg_ctl on PATH.
package pgserver

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
)

// nobody runs the server where the caller is root, which PostgreSQL refuses.
const nobody = 65534

// A Server lives in a temporary folder until it is closed.
type Server struct {
	URL     string
	dir     string
	options string
}

// Start makes a server with settings such as "fsync=off".
func Start(settings ...string) (*Server, error) {
	probe, err := net.Listen("tcp4", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	port := probe.Addr().(*net.TCPAddr).Port
	probe.Close()
	dir, err := os.MkdirTemp("/tmp", "postgres") // $TMPDIR may be closed to nobody
	if err != nil {
		return nil, err
	}
	s := &Server{URL: fmt.Sprintf("postgres://chela@127.0.0.1:%d/postgres?sslmode=disable", port), dir: dir}
	s.options = fmt.Sprintf("-h 127.0.0.1 -p %d -k ''", port)
	for _, setting := range settings {
		s.options += " -c " + setting
	}
	if os.Geteuid() == 0 {
		err = os.Chown(dir, nobody, nobody)
	}
	if err == nil {
		err = s.run("initdb", "--username=chela", "--auth=trust", "--encoding=UTF8", "--locale=C", "--no-sync")
	}
	if err == nil {
		err = s.Resume()
	}
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	return s, nil
}

// Crash ends the server without a checkpoint.
func (s *Server) Crash() error { return s.run("pg_ctl", "stop", "--mode=immediate") }

// Resume starts the server again, and waits until it takes connections.
func (s *Server) Resume() error {
	return s.run("pg_ctl", "start", "--log", filepath.Join(s.dir, "log"), "--options", s.options)
}

// Close ends the server and removes its data.
func (s *Server) Close() error { return errors.Join(s.Crash(), os.RemoveAll(s.dir)) }

func (s *Server) run(program string, args ...string) error {
	cmd := exec.Command(program, append(args, "--pgdata", filepath.Join(s.dir, "data"))...)
	cmd.Dir = s.dir
	if os.Geteuid() == 0 {
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", program, err, out)
	}
	return nil
}
