package bottest

import (
	"context"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"baton/bot/bottest/fakechat"
	"baton/core"
	"baton/store"
)

// UseDatabase has the batons that start from now on use PostgreSQL at that address; "" is SQLite.
func (h *Harness) UseDatabase(url string) {
	if h.db != nil {
		h.Must(h.db.Close())
	}
	h.db, h.Database = nil, url
	h.Env = slices.DeleteFunc(h.Env, func(v string) bool { return strings.HasPrefix(v, "BATON_DATABASE_URL=") })
	if url != "" {
		h.Env = append(h.Env, "BATON_DATABASE_URL="+url)
	}
}

func (h *Harness) openDB() (*store.Store, error) {
	if h.Database == "" {
		return store.Open(h.Data().Database())
	}
	return store.Postgres{URL: h.Database, Data: h.Data(), Stall: time.Minute}.Open(context.Background())
}

// Machine is one more baton on the harness's database: the real binary, with a data folder of its own.
type Machine struct {
	Data core.DataDir

	h    *Harness
	args []string
	logs lockedBuffer
	cmd  *exec.Cmd
}

// StartMachine runs "serve" or "worker", on the config as the harness's fields say now. A worker gets no chat tokens.
func (h *Harness) StartMachine(args ...string) *Machine {
	h.T.Helper()
	dir := h.T.TempDir()
	h.Must(os.Rename(h.WriteConfig(), dir+"/config.toml"))
	m := &Machine{Data: core.DataDir(dir + "/data"), h: h, args: append(args, "--config", dir+"/config.toml")}
	h.WriteConfig()
	h.T.Cleanup(func() {
		if m.Stop(); h.T.Failed() {
			h.T.Logf("the log of %s:\n%s", m.args, tail(m.Logs(), 4000))
		}
	})
	m.Start()
	return m
}

// Start waits until the machine has joined, and a serve until it is connected.
func (m *Machine) Start() {
	h := m.h
	h.T.Helper()
	logged, ready := len(m.Logs()), "msg=connected platform="+string(h.Chat.Platform())
	m.cmd = exec.CommandContext(context.Background(), Binary(h.T), m.args...)
	m.cmd.Env, m.cmd.Stdout, m.cmd.Stderr = h.Env, &m.logs, &m.logs
	if m.args[0] == "worker" {
		m.cmd.Env = slices.DeleteFunc(slices.Clone(h.Env), func(v string) bool { return slices.Contains(h.Chat.Env(), v) })
		ready = "baton is working"
	}
	h.Must(m.cmd.Start())
	Await(h.T, "the machine to start", func() bool { return strings.Contains(m.Logs()[logged:], ready) })
}

// Name is the one that it gave itself.
func (m *Machine) Name() string {
	name, err := os.ReadFile(m.Data.Machine())
	m.h.Must(err)
	return strings.TrimSpace(string(name))
}

func (m *Machine) Logs() string { return m.logs.String() }

// Freeze and Thaw stop and continue baton, but not its agents.
func (m *Machine) Freeze() { m.h.Must(m.cmd.Process.Signal(syscall.SIGSTOP)) }
func (m *Machine) Thaw()   { m.h.Must(m.cmd.Process.Signal(syscall.SIGCONT)) }

// Kill is kill -9.
func (m *Machine) Kill() {
	m.h.Must(m.cmd.Process.Kill())
	_ = m.Wait()
}

// Stop ends the machine politely, if it runs.
func (m *Machine) Stop() {
	if m.cmd == nil {
		return
	}
	m.Thaw()
	m.h.Must(m.cmd.Process.Signal(syscall.SIGTERM))
	if err := m.Wait(); err != nil {
		m.h.T.Errorf("the machine did not stop cleanly: %v", err)
	}
}

// Wait returns when the machine has ended, and kills one that takes too long.
func (m *Machine) Wait() error {
	cmd := m.cmd
	m.cmd = nil
	defer time.AfterFunc(fakechat.Patience, func() { _ = cmd.Process.Kill() }).Stop()
	return cmd.Wait()
}
