// Package bottest lets a test hold a conversation with a whole baton: the real
// wiring, store and chat libraries, against a fake chat service on loopback and
// agents that follow a script.
package bottest

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"baton/bot/bottest/fakechat"
	"baton/bot/bottest/fakediscord"
	"baton/bot/bottest/fakeslack"
	"baton/core"
	"baton/store"
	"baton/store/pgtest"
)

// Roster is the default team, which the mention cases are written for.
var Roster = []string{"Lead", "Backend", "QA", "Writer", "Designer", "DB", "작가", "뉴스_봇", "code-review", "Équipe", "लेखक"}

// Platforms are those that have a fake.
var Platforms = []core.Platform{core.Slack, core.Discord}

// Harness is one installation of baton, with its chat and its people.
// Set its fields, then Start it.
type Harness struct {
	T    testing.TB
	Chat fakechat.Service

	Channel     core.ChannelID // of the workspace "shop"
	Ines, Tomas core.UserID    // its users
	Stranger    core.UserID    // in the team, but not among the users
	Users       []core.UserID

	Database string // PostgreSQL's address, or "" for SQLite

	Root string // holds the config and the data folder
	Dir  string // the workspace's folder

	Settings  string   // lines for the top of the config
	Workspace string   // lines for the workspace
	Extra     string   // lines for the end: more agents, or workspaces
	Roster    []string // the scripted agents
	Env       []string // baton's environment
	Program   string   // another binary than the one that Binary builds

	logs    lockedBuffer
	stage   *stage
	running *process
	db      *store.Store
	aside   core.ChannelID // of no workspace
}

// Each runs a test on every platform, in parallel.
func Each(t *testing.T, test func(t *testing.T, h *Harness)) {
	t.Parallel()
	for _, platform := range Platforms {
		t.Run(string(platform), func(t *testing.T) {
			t.Parallel()
			test(t, New(t, platform))
		})
	}
}

// NewChat returns a platform's fake, which closes with the test.
func NewChat(t testing.TB, platform core.Platform) (chat fakechat.Service) {
	if platform == core.Slack {
		chat = fakeslack.New()
	} else {
		chat = fakediscord.New()
	}
	t.Cleanup(func() {
		if violations := chat.Violations(); len(violations) > 0 {
			t.Errorf("the real %s would have refused or mangled:\n%s", platform, strings.Join(violations, "\n"))
		}
		chat.Close()
	})
	return chat
}

// New returns a harness that has not started.
func New(t testing.TB, platform core.Platform) *Harness {
	chat := NewChat(t, platform)
	h := &Harness{
		T: t, Chat: chat, Channel: chat.NewChannel(), aside: chat.NewChannel(),
		Ines: chat.NewPerson("ines"), Tomas: chat.NewPerson("tomas"), Stranger: chat.NewPerson("sam"),
		Root: t.TempDir(), Dir: t.TempDir(), Roster: Roster, stage: newStage(t),
	}
	h.Users = []core.UserID{h.Ines, h.Tomas}
	// The proxy leads nowhere, so that a slip in a test's config cannot reach the real service.
	h.Env = append(chat.Env(), "PATH="+os.Getenv("PATH"), "HOME="+t.TempDir(), "HTTPS_PROXY=http://127.0.0.1:1")
	h.UseDatabase(pgtest.Database(t))
	t.Cleanup(func() {
		h.Stop()
		if h.db != nil {
			h.db.Close()
		}
		if t.Failed() {
			t.Logf("baton's log:\n%s", tail(h.Logs(), 6000))
		}
	})
	return h
}

// WriteConfig writes the config as the harness's fields say now, and returns its path.
func (h *Harness) WriteConfig() string {
	var b strings.Builder
	fmt.Fprintf(&b, "timezone = \"UTC\"\n%s\n[web]\nlisten = \"127.0.0.1:0\"\n[%s]\napi_url = %q\n", h.Settings, h.Chat.Platform(), h.Chat.APIURL())
	fmt.Fprintf(&b, "[[workspaces]]\nname = \"shop\"\ndir = %q\nchannels = [%q]\nusers = [", h.Dir, h.Channel)
	for _, user := range h.Users {
		fmt.Fprintf(&b, "%q,", user)
	}
	fmt.Fprintf(&b, "]\n%s\n", h.Workspace)
	for _, name := range h.Roster {
		b.WriteString(h.Agent(name).Config())
	}
	h.Must(os.WriteFile(h.configPath(), []byte(b.String()+h.Extra), 0o600))
	return h.configPath()
}

func (h *Harness) configPath() string { return filepath.Join(h.Root, "config.toml") }

// Data is baton's data folder.
func (h *Harness) Data() core.DataDir { return core.DataDir(filepath.Join(h.Root, "data")) }

// DB opens baton's database from the side.
func (h *Harness) DB() *store.Store {
	if h.db == nil {
		var err error
		h.db, err = h.openDB()
		h.Must(err)
	}
	return h.db
}

// Logs returns all that baton has logged, across restarts.
func (h *Harness) Logs() string { return h.logs.String() }

// Must fails the test at an error.
func (h *Harness) Must(err error) {
	h.T.Helper()
	if err != nil {
		h.T.Fatal(err)
	}
}

// Await waits until done reports true.
func Await(t testing.TB, what string, done func() bool) {
	t.Helper()
	if !fakechat.Eventually(done) {
		t.Fatalf("waited in vain for %s", what)
	}
}

// Heard waits until baton has taken in all that people have said so far.
// Events keep their order, so that is when it has turned down one more message.
func (h *Harness) Heard() {
	h.T.Helper()
	last := h.Chat.Say(h.Stranger, h.aside, "@baton")
	Await(h.T, "baton to hear all that was said", func() bool {
		refusal, err := h.DB().Refusal(store.Source{Platform: h.Chat.Platform(), Channel: h.aside, Message: last.ID}, 0)
		h.Must(err)
		return refusal != nil
	})
}

// Settle waits until baton has heard everything and has nothing left to run or
// post. After it, a test can say that something did not happen.
func (h *Harness) Settle() {
	h.T.Helper()
	h.Heard()
	Await(h.T, "baton to finish its work", func() bool {
		backlog, err := h.DB().Backlog()
		h.Must(err)
		return backlog.Queued+backlog.Running+backlog.Errands+backlog.Posts == 0
	})
}

// CaughtUp waits until baton has read all that was said before now and that it missed.
func (h *Harness) CaughtUp(since time.Time) {
	h.T.Helper()
	Await(h.T, "baton to catch up", func() bool {
		bookmark, err := h.DB().Bookmark(h.Chat.Platform())
		h.Must(err)
		return bookmark.ReadUntil >= store.At(since)
	})
}

type lockedBuffer struct {
	mu   sync.Mutex
	text strings.Builder
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

func (b *lockedBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}

func tail(text string, n int) string { return text[max(0, len(text)-n):] }

// OtherWorkspace returns config lines for Extra: a workspace of Ines's, in a folder of its own.
func (h *Harness) OtherWorkspace(name string, channel core.ChannelID, agent string) string {
	return fmt.Sprintf("[[workspaces]]\nname = %q\ndir = %q\nchannels = [%q]\nusers = [%q]\n%s", name, h.T.TempDir(), channel, h.Ines, h.Agent(agent).Config())
}

// LastRan makes a baton that has never started look as if it had first run, and stopped, at that time.
func (h *Harness) LastRan(at time.Time) {
	h.Must(os.MkdirAll(string(h.Data()), 0o700))
	h.Must(h.DB().Write(func(tx *store.Tx) error {
		_, err := tx.OpenBookmark(h.Chat.Platform(), store.At(at))
		return err
	}))
}
