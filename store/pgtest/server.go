package pgtest

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
)

// nobody runs the server for root, whom PostgreSQL refuses.
const nobody = 65534

// Server is a test's own PostgreSQL, on a Unix socket, with one empty database.
type Server struct {
	URL string
	t   testing.TB
	dir string
}

// Start fails the test if PostgreSQL is not installed.
func Start(t testing.TB) *Server {
	dir, err := os.MkdirTemp("", "pg") // short: a socket's path has a limit
	if err == nil && os.Getuid() == 0 {
		err = os.Chown(dir, nobody, nobody)
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(dir) })
	s := &Server{URL: "postgres://baton@/postgres?host=" + dir, t: t, dir: dir}
	s.run("initdb", "-D", "data", "-U", "baton", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync")
	s.start()
	t.Cleanup(s.stop)
	return s
}

// Crash stops the server without a checkpoint, calls meanwhile, and starts it again.
func (s *Server) Crash(meanwhile func()) {
	s.stop()
	defer s.start()
	meanwhile()
}

func (s *Server) start() {
	s.run("pg_ctl", "-D", "data", "-l", "log", "-w", "-o", "-c listen_addresses='' -k "+s.dir, "start")
}

func (s *Server) stop() { s.run("pg_ctl", "-D", "data", "-w", "-m", "immediate", "stop") }

func (s *Server) run(program string, args ...string) {
	if debian, _ := filepath.Glob("/usr/lib/postgresql/*/bin/" + program); len(debian) > 0 {
		program = debian[len(debian)-1]
	}
	cmd := exec.CommandContext(context.Background(), program, args...)
	cmd.Dir, cmd.Env = s.dir, []string{"PATH=" + os.Getenv("PATH")}
	if os.Getuid() == 0 {
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
	if out, err := cmd.CombinedOutput(); err != nil {
		s.t.Fatalf("%s: %v\n%s", program, err, out)
	}
}
