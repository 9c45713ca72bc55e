package bot_test

import (
	"bufio"
	"context"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"baton/bot"
	"baton/bot/bottest"
	"baton/bot/config"
	"baton/core"
)

// newcomer has an empty home, an empty PATH, and a folder with no config.
type newcomer struct {
	t         *testing.T
	dir, home string
}

func newNewcomer(t *testing.T) newcomer {
	n := newcomer{t, filepath.Join(t.TempDir(), "shop"), t.TempDir()}
	if err := os.Mkdir(n.dir, 0o700); err != nil {
		t.Fatal(err)
	}
	return n
}

func (n newcomer) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(context.Background(), bottest.Binary(n.t), args...)
	cmd.Dir, cmd.Env = n.dir, []string{"HOME=" + n.home, "PATH=" + n.dir, "USER=mina"}
	return cmd
}

// serve returns the link that `baton serve` prints.
func (n newcomer) serve() string {
	cmd := n.command("serve")
	var log strings.Builder
	cmd.Stderr = &log
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		n.t.Fatal(err)
	}
	line, _ := bufio.NewReader(out).ReadString('\n')
	link := strings.TrimSpace(line[strings.LastIndex(line, " ")+1:])
	n.t.Cleanup(func() {
		_ = cmd.Process.Signal(syscall.SIGTERM)
		_, token, _ := strings.Cut(link, "token=")
		if err := cmd.Wait(); err != nil || strings.Contains(log.String(), token) {
			n.t.Errorf("serve printed %q, ended with %v, and logged:\n%s", line, err, &log)
		}
	})
	return link
}

func TestFirstRunNeedsNothing(t *testing.T) {
	t.Parallel()
	n, neighbour := newNewcomer(t), newNewcomer(t)
	if mine, theirs := n.serve(), neighbour.serve(); !strings.HasPrefix(mine, "http://127.0.0.1:") || mine[:22] == theirs[:22] {
		t.Errorf("two first runs printed %q and %q", mine, theirs)
	}
	out, err := n.command("ask", "is $HOME `there`?").CombinedOutput()
	if err != nil {
		t.Errorf("ask: %v", err)
	}
	holds(t, string(out), "No AI CLI", "not an AI", "> is $HOME `there`?")

	tokens, _ := filepath.Glob(filepath.Join(n.home, ".local/share/baton/shop-*/baton.token"))
	if info, err := os.Stat(strings.Join(tokens, "")); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the token's file: %v, %v", info, err)
	}
	if left, _ := os.ReadDir(n.dir); len(left) > 0 {
		t.Errorf("baton left %v in the person's folder", left)
	}
	out, _ = n.command("--config", "config.toml", "serve").CombinedOutput()
	holds(t, string(out), "no config file")
}

func TestFirstRunFindsEachCLI(t *testing.T) {
	t.Parallel()
	path := t.TempDir()
	for _, name := range []string{"gemini", "claude"} {
		if err := os.WriteFile(filepath.Join(path, name), []byte("#!/bin/sh\n"), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	c, err := bot.FirstRun(t.TempDir(), []string{"PATH=" + path, "HOME=" + t.TempDir()}, io.Discard)
	if err != nil {
		t.Fatal(err)
	}
	if roster := c.Team.Workspaces[0].Roster(); !slices.Equal(roster, []string{"Claude", "Gemini"}) || bot.HasNoCLI(c) {
		t.Errorf("got %q", roster)
	}
}

func TestChosenPortIsTaken(t *testing.T) {
	t.Parallel()
	h := bottest.New(t, core.Discord)
	taken, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	h.Must(err)
	defer taken.Close()
	c, err := config.Load(h.WriteConfig(), h.Env)
	h.Must(err)
	c.Listen = taken.Addr().String()
	if _, err = bot.Open(t.Context(), c, new(strings.Builder)); err == nil {
		t.Fatal("baton started")
	}
	holds(t, err.Error(), c.Listen, "set listen under [web]")
}
