package bot_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"baton/bot/bottest"
	"baton/core"
)

// sparing is a baton in a repository, whose CLIs each leave a record when they start.
type sparing struct {
	*bottest.Harness
	records string
}

// started is what a CLI found at its start.
type started struct {
	pid       int
	dir, args string
}

func newSparing(t *testing.T) sparing {
	t.Parallel()
	s := sparing{records: t.TempDir()}
	s.Harness = bottest.New(t, core.Slack)
	s.Roster = nil
	s.MakeRepository()
	s.hire("")
	return s
}

func (s sparing) hire(model string) {
	const record = `{ pwd -P; echo "$*"; } > "$0/.$$"; mv "$0/.$$" "$0/$$"; exec "$@"`
	s.Extra = ""
	for _, name := range []string{"Lead", "QA"} {
		command := append([]string{"sh", "-c", record, s.records}, s.Agent(name).Command()...)
		s.Hire(&core.Agent{Name: name, Runtime: core.Claude, Access: core.Edit, Model: model, Command: command})
	}
}

func (s sparing) write(path, text string) {
	s.Must(os.MkdirAll(filepath.Dir(path), 0o700))
	s.Must(os.WriteFile(path, []byte(text), 0o600))
}

func (s sparing) commit(name, text string) {
	s.write(filepath.Join(s.Dir, name), text)
	s.Git("add", name)
	s.Git("-c", "user.name=ines", "-c", "user.email=ines@shop.example", "commit", "-m", "Change "+name)
}

func (s sparing) starts() (all []started) {
	entries, err := os.ReadDir(s.records)
	s.Must(err)
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			record, err := os.ReadFile(filepath.Join(s.records, entry.Name()))
			s.Must(err)
			dir, args, _ := strings.Cut(string(record), "\n")
			all = append(all, started{pid, dir, args})
		}
	}
	return all
}

func (s sparing) alive() []started {
	return slices.DeleteFunc(s.starts(), func(p started) bool { return !s.Owns(p.pid) })
}

func (s sparing) startOf(turn *bottest.Turn) started {
	all := s.starts()
	return all[slices.IndexFunc(all, func(p started) bool { return p.pid == turn.PID })]
}

// spare waits for a live CLI that has had no prompt, and that fits.
func (s sparing) spare(fits func(started) bool) (spare started) {
	s.T.Helper()
	bottest.Await(s.T, "a spare", func() bool {
		return slices.ContainsFunc(s.alive(), func(p started) bool {
			spare = p
			return fits(p) && !slices.ContainsFunc(s.Turns(), func(turn *bottest.Turn) bool { return turn.PID == p.pid })
		})
	})
	return spare
}

// spareForAThread waits for a spare in a folder where nobody has worked.
func (s sparing) spareForAThread() started {
	s.T.Helper()
	return s.spare(func(p started) bool {
		return !slices.ContainsFunc(s.Turns(), func(turn *bottest.Turn) bool { return s.startOf(turn).dir == p.dir })
	})
}

// spareBeside waits for a spare in the folder of a turn.
func (s sparing) spareBeside(turn *bottest.Turn) started {
	s.T.Helper()
	dir := s.startOf(turn).dir
	return s.spare(func(p started) bool { return p.dir == dir })
}

// ask opens a thread, and returns the turn that answered it.
func (s sparing) ask(agent string) *bottest.Turn {
	s.T.Helper()
	s.Say("@" + agent + " go").Expect(agent)
	return s.Agent(agent).Next()
}

func TestEachThreadAndHandoffGetsASpareOfItsOwn(t *testing.T) {
	s := newSparing(t)
	s.Agent("Lead").Does(bottest.Wait)
	s.Start()
	served := map[int]bool{}
	takes := func(agent string, spare started) *bottest.Turn {
		t.Helper()
		turn := s.Agent(agent).Next()
		if turn.PID != spare.pid || turn.Resumed || served[turn.PID] {
			t.Fatalf("%s ran in process %d (resumed: %t), want the spare %d; these had served: %v", agent, turn.PID, turn.Resumed, spare.pid, served)
		}
		served[turn.PID] = true
		return turn
	}
	for range 2 {
		spare := s.spareForAThread()
		th := s.Say("@Lead go")
		lead := takes("Lead", spare)
		spare = s.spareBeside(lead)
		s.spareForAThread()
		lead.Answer("@QA check it")
		takes("QA", spare)
		th.Expect("QA")
	}
	spare := s.spareForAThread()
	s.Say("@QA you first")
	takes("QA", spare)
}

func TestAnAgentIsLetIntoTheFilesOfItsOwnIssueOnly(t *testing.T) {
	s := newSparing(t)
	s.Start()
	spareFor := func(issue int) started {
		t.Helper()
		return s.spare(func(p started) bool {
			return strings.Contains(p.args, fmt.Sprintf(`"additionalDirectories":[%q]`, s.Data().IssueFiles("shop", issue)))
		})
	}
	if spare, turn := spareFor(1), s.ask("Lead"); turn.PID != spare.pid {
		t.Errorf("the first issue ran in %+v", s.startOf(turn))
	}
	passedOver := spareFor(2)
	s.Say("**@Lead** go").Button("Call Lead") // an issue in which nothing runs
	if spare, turn := spareFor(3), s.ask("Lead"); turn.PID != spare.pid {
		t.Errorf("the third issue ran in %+v", s.startOf(turn))
	}
	bottest.Await(t, "the second issue's spare to end", func() bool { return !s.Owns(passedOver.pid) })
}

func TestASpareGetsItsBranchWhileTheAgentWorks(t *testing.T) {
	s := newSparing(t)
	s.Agent("Lead").Does(bottest.Wait)
	s.Start()
	spare := s.spareForAThread()
	s.write(filepath.Join(s.Dir, "README.md"), "changed")
	s.Say("@Lead go").Expect("baton", "uncommitted changes")
	if branch := strings.TrimSpace(s.Git("-C", spare.dir, "branch", "--show-current")); branch != "baton/1-go" {
		t.Errorf("the agent is on %q", branch)
	}
}

func TestACommandStartsOnItsBranch(t *testing.T) {
	s := newSparing(t)
	s.Hire(&core.Agent{Name: "Where", Runtime: core.AnyCommand, Access: core.Edit, Command: []string{"git", "branch", "--show-current"}})
	s.Start()
	s.spareForAThread()
	spare, made := s.Say("@Where one"), s.Say("@Where two")
	spare.Expect("Where", "-one")
	made.Expect("Where", "-two")
}

func TestASpareFollowsANewCommit(t *testing.T) {
	for file, processStays := range map[string]bool{"cart.txt": true, "CLAUDE.md": false} {
		t.Run(file, func(t *testing.T) {
			s := newSparing(t)
			s.Start()
			spare := s.spareForAThread()
			s.commit(file, "new")
			turn := s.ask("Lead")
			if _, err := os.Stat(filepath.Join(turn.Dir, file)); err != nil {
				t.Errorf("the issue lacks the newest commit: %v", err)
			}
			if (turn.PID == spare.pid) != processStays {
				t.Errorf("Lead ran in process %d, and the spare was %d", turn.PID, spare.pid)
			}
		})
	}
}

func TestASpareInASubfolderSeesTheInstructionsAboveIt(t *testing.T) {
	s := newSparing(t)
	s.commit("web/index.html", "")
	s.Dir = filepath.Join(s.Dir, "web")
	s.Start()
	stale := s.spareForAThread()
	s.commit("../CLAUDE.md", "Use four spaces.")
	if s.ask("Lead").PID == stale.pid {
		t.Error("Lead got the process that started before the change")
	}
}

func TestAHandoffSeesTheAgentFilesAsTheyWereLeft(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"CLAUDE.md", "style.md", "naming.md", ".claude/rules/go/tests/tables.md", ".claude/skills/ship/SKILL.md"} {
		t.Run(name, func(t *testing.T) {
			s := newSparing(t)
			s.commit("CLAUDE.md", "Follow @style.md and ask ines@shop.example")
			s.commit("style.md", "@./naming.md\n@CLAUDE.md")
			s.commit(".claude/rules/go/tests/tables.md", "Use tables.")
			s.Agent("Lead").Does(bottest.Wait)
			s.Start()
			s.Say("@Lead change the rules")
			lead := s.Agent("Lead").Next()
			stale := s.spareBeside(lead)
			s.write(filepath.Join(lead.Dir, name), "Use four spaces.")
			lead.Answer("@QA check it")
			if s.Agent("QA").Next().PID == stale.pid {
				t.Error("QA got the process that started before the change")
			}
		})
	}
}

func TestSparesFollowTheConfig(t *testing.T) {
	s := newSparing(t)
	s.Start()
	stale := s.spareForAThread()
	s.hire("small")
	s.WriteConfig()
	spare := s.spare(func(p started) bool { return strings.Contains(p.args, "--model=small") })
	if turn := s.ask("Lead"); turn.PID != spare.pid {
		t.Errorf("Lead ran in %+v, want %+v", s.startOf(turn), spare)
	}
	bottest.Await(t, "the old config's spare to end", func() bool { return !s.Owns(stale.pid) })
}

func TestSparesAndIdleProcessesShareTheBound(t *testing.T) {
	s := newSparing(t)
	s.Settings = "warm_processes = 2"
	s.Start()
	for range 4 {
		s.ask("Lead")
	}
	s.spareForAThread()
	bottest.Await(t, "only two processes to wait", func() bool { return len(s.alive()) == 2 })
}

func TestNoProcessWaitsBehindALongQueueOrOnAFinishedIssue(t *testing.T) {
	s := newSparing(t)
	s.Settings = "workers = 1"
	s.Agent("Lead").Does(bottest.Wait)
	s.Start()
	var last *bottest.Thread
	for range 6 {
		last = s.Say("@Lead go")
	}
	s.Heard()
	first := s.Agent("Lead").Next()
	first.Answer("Done.")
	turn := s.Agent("Lead").Next()
	bottest.Await(t, "the first process to end", func() bool { return !s.Owns(first.PID) })
	for range 4 {
		turn.Answer("Done.")
		turn = s.Agent("Lead").Next()
	}
	turn.Answer("Done.")
	last.Expect("Lead")
	last.Say("@Lead more")
	followUp := s.Agent("Lead").Next()
	if followUp.PID != turn.PID {
		t.Errorf("with no queue, the follow-up ran in process %d, not in %d", followUp.PID, turn.PID)
	}
	followUp.Answer("Done too.")
	last.Expect("Lead")
	last.Say("@baton done")
	bottest.Await(t, "the finished issue's process to end", func() bool { return !s.Owns(turn.PID) })
}

func TestNoWarmProcessesMeansNoSpares(t *testing.T) {
	s := newSparing(t)
	s.Settings = "warm_processes = 0"
	s.Agent("Lead").Replies("@QA check it")
	s.Start()
	s.Say("@Lead go").Expect("QA")
	bottest.Await(t, "no process to wait", func() bool { return len(s.alive()) == 0 })
	if starts, worktrees := s.starts(), s.Git("worktree", "list"); len(starts) != 2 || strings.Count(worktrees, "\n") != 2 {
		t.Errorf("two runs on one issue started %+v, and left:\n%s", starts, worktrees)
	}
}

func TestADeadSpareGoesUnnoticed(t *testing.T) {
	s := newSparing(t)
	s.Start()
	s.Must(syscall.Kill(s.spareForAThread().pid, syscall.SIGKILL))
	th := s.Say("@Lead go")
	s.ExpectRuns("Lead")
	th.Expect("Lead", "Lead is done.")
	if said := th.From("baton"); len(said) > 1 {
		t.Errorf("baton said more than the status: %q", said)
	}
	lacks(t, s.Logs(), "level=WARN", "level=ERROR")
}

func TestSparesDieWithBaton(t *testing.T) {
	t.Parallel()
	for name, end := range map[string]func(*bottest.Harness){"stopped": (*bottest.Harness).Stop, "killed": (*bottest.Harness).Kill} {
		t.Run(name, func(t *testing.T) {
			s := newSparing(t)
			s.StartBinary()
			s.ask("Lead")
			spare := s.spareForAThread()
			end(s.Harness)
			bottest.Await(t, "every process to end", func() bool { return len(s.alive()) == 0 })
			s.StartBinary()
			bottest.Await(t, "the spare folder to go", func() bool { _, err := os.Stat(spare.dir); return os.IsNotExist(err) })
		})
	}
}
