package bot_test

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"baton/bot/bottest"
	"baton/core"
	"baton/core/prompt"
)

var attachmentPath = regexp.MustCompile(`<attachment name="[^"]*">([^<]+)</attachment>`)

func TestFilesIn(t *testing.T) {
	bottest.Each(t, func(t *testing.T, h *bottest.Harness) {
		h.Start()
		th := h.Say("", core.File{Name: "스크린 샷.png", Data: []byte("\x89PNG\x00")})
		th.Say("@Backend see these", core.File{Name: "../../escape.txt", Data: []byte("log")},
			core.File{Name: "huge.bin", Data: make([]byte, core.MaxAttachmentBytes+1)})
		th.Expect("baton", "huge.bin", "50 MB")
		prompt := h.Agent("Backend").Next().Prompt
		holds(t, prompt, `name="huge.bin" missing=`)

		var contents []string
		for _, match := range attachmentPath.FindAllStringSubmatch(prompt, -1) {
			data, err := os.ReadFile(match[1])
			h.Must(err)
			contents = append(contents, string(data))
			if name, _ := filepath.Rel(h.Data().IssueFiles("shop", 1), match[1]); !filepath.IsLocal(name) {
				t.Errorf("saved outside the issue's folder: %s", match[1])
			}
		}
		if strings.Join(contents, "|") != "\x89PNG\x00|log" {
			t.Errorf("the agent could read %q from:\n%s", contents, prompt)
		}

		h.Agent("Lead").Replies("I see it.")
		direct := h.Follow(h.Chat.SayDirect(h.Ines, "hello"))
		direct.Expect("Lead")
		direct.Say("", core.File{Name: "only.txt", Data: []byte("x")})
		direct.Expect("Lead")
		holds(t, h.Agent("Lead").Turns()[1].Prompt, "only.txt</attachment>")
	})
}

func TestFilesOut(t *testing.T) {
	bottest.Each(t, func(t *testing.T, h *bottest.Harness) {
		private := filepath.Join(t.TempDir(), "private")
		h.Must(os.WriteFile(private, []byte("private"), 0o600))
		h.Agent("Backend").Does(bottest.Wait, bottest.Answer("Nothing more."))
		h.Start()
		th := h.Say("@Backend report")
		turn := h.Agent("Backend").Next()
		h.Must(os.WriteFile(filepath.Join(turn.OutDir, "보고서.csv"), []byte("a,b"), 0o600))
		h.Must(os.Symlink(private, filepath.Join(turn.OutDir, "link.txt")))
		h.Must(os.WriteFile(filepath.Join(turn.OutDir, "huge.bin"), nil, 0o600))
		h.Must(os.Truncate(filepath.Join(turn.OutDir, "huge.bin"), core.MaxAttachmentBytes+1))
		turn.Answer("Attached.")
		th.Expect("baton", "huge.bin", "50 MB", "link.txt")
		th.Say("@Backend again")
		h.Settle()

		var uploads []string
		for _, p := range th.Posts() {
			if p.File != nil {
				uploads = append(uploads, p.File.Name+"="+string(p.File.Data))
			}
		}
		if strings.Join(uploads, " ") != "보고서.csv=a,b" || strings.Count(th.String(), "huge.bin") != 1 {
			t.Errorf("uploaded %q in:\n%s", uploads, th)
		}
	})
}

func TestTenThreadsGetTenBranches(t *testing.T) {
	bottest.Each(t, func(t *testing.T, h *bottest.Harness) {
		h.MakeRepository()
		h.Settings = "workers = 10"
		h.Agent("Backend").Does(bottest.Wait)
		h.Start()
		var threads []*bottest.Thread
		var turns []*bottest.Turn
		for n := range 10 {
			threads = append(threads, h.Say(fmt.Sprint("@Backend Edit ", n)))
			turns = append(turns, h.Agent("Backend").Next())
		}
		for n, turn := range turns {
			h.Must(os.WriteFile(filepath.Join(turn.Dir, "README.md"), fmt.Appendln(nil, "edit", n), 0o600))
			turn.Answer("Edited.")
		}
		for n, th := range threads {
			branch := fmt.Sprintf("baton/%d-edit-%d", n+1, n)
			th.Expect("Backend", "Edited.", branch, "1 file changed", "+1 −1")
			if got := h.Git("show", branch+":README.md"); got != fmt.Sprintln("edit", n) {
				t.Errorf("%s has %q", branch, got)
			}
			holds(t, h.Git("log", "-1", "--format=%an", branch), "Backend")
		}
		readme, err := os.ReadFile(filepath.Join(h.Dir, "README.md"))
		h.Must(err)
		if status := h.Git("status", "--porcelain", "--branch"); status != "## main\n" || !bytes.Equal(readme, []byte("shop\n")) {
			t.Errorf("the person's checkout changed: %q, %q", status, readme)
		}
		threads[3].Say("@baton diff")
		threads[3].Expect("baton", "-shop", "+edit 3")
	})
}

func TestWorkSurvivesACrashAndComesBackAfterDone(t *testing.T) {
	bottest.Each(t, func(t *testing.T, h *bottest.Harness) {
		h.MakeRepository()
		backend := h.Agent("Backend")
		backend.Does(bottest.Wait)
		h.StartBinary()
		th := h.Say("@Backend cart")
		first := backend.Next()
		cart := filepath.Join(first.Dir, "cart.txt")
		h.Must(os.WriteFile(cart, []byte("half\n"), 0o600))
		h.Kill()
		h.StartBinary()
		second := backend.Next()
		th.Say("@baton stop")
		th.Expect("baton", "was stopped", "baton/1-cart", "1 file changed")

		th.Say("@baton done")
		bottest.Await(t, "the worktree to go", func() bool { _, err := os.Stat(first.Dir); return err != nil })
		th.Say("@Backend once more")
		third := backend.Next()
		data, err := os.ReadFile(cart)
		h.Must(err)
		if string(data) != "half\n" || third.Dir != first.Dir || third.Conversation != second.Conversation {
			t.Errorf("came back with %q as %+v", data, third.Turn)
		}
	})
}

func TestADeletedMessageLeavesNothingInTheDataFolder(t *testing.T) {
	bottest.Each(t, func(t *testing.T, h *bottest.Harness) {
		h.StartBinary() // reading the database's files would drop this process's locks on them
		th := h.Say("@Backend start", core.File{Name: "kept.txt", Data: []byte("harmless")})
		th.Expect("Backend")
		oops := th.Say("use hunter2", core.File{Name: "hunter2.pem", Data: []byte("hunter2")})
		for range prompt.MaxComments {
			th.Say("a remark")
		}
		th.Say("@QA go on")
		th.Expect("QA")
		onDisk := func() (all string) {
			_ = filepath.WalkDir(string(h.Data()), func(path string, _ fs.DirEntry, _ error) error {
				content, _ := os.ReadFile(path) // it may be a folder, or just going
				all += filepath.Base(path) + ": " + string(content) + "\n"
				return nil
			})
			return all
		}
		holds(t, onDisk(), "hunter2.pem: hunter2", "use hunter2")

		h.Chat.Delete(oops)
		bottest.Await(t, "only the deleted message to go", func() bool {
			all := onDisk()
			return !strings.Contains(all, "hunter2") && strings.Contains(all, "kept.txt: harmless") && strings.Contains(all, "go on")
		})
		if a, err := h.DB().Attachment(2); err != nil || a.Name+a.Ref+a.Path != "" {
			t.Errorf("its attachment is stored as %+v (%v)", a, err)
		}
	})
}
