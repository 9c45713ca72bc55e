package agentcli

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"baton/core"
)

var runtimeOf = map[string]core.RuntimeName{"claude": core.Claude, "codex": core.Codex, "gemini": core.Gemini, "opencode": core.ACP}

// replaying returns a desk whose CLI replays a recording, after any edits.
func replaying(t *testing.T, name string, edits ...func(string) string) *desk {
	recording := read(filepath.Join("testdata", name+".jsonl"))
	for _, edit := range edits {
		before := recording
		if recording = edit(recording); recording == before {
			t.Fatal("an edit changed nothing")
		}
	}
	path := filepath.Join(t.TempDir(), "recording")
	write(t, path, recording)
	agent := &core.Agent{Name: "Backend", Runtime: runtimeOf[filepath.Dir(name)], Access: core.Edit,
		Command: []string{testBinary(t), "replay", path}, PassEnv: []string{"GORACE"}}
	return newDesk(t, agent, []string{"PATH=/usr/bin:/bin", "HOME=" + t.TempDir(), "GORACE=atexit_sleep_ms=0"})
}

func replace(old, with string) func(string) string {
	return func(recording string) string { return strings.ReplaceAll(recording, old, with) }
}

// before has the CLI run a script just before the first line that holds marker.
func before(marker, script string) func(string) string {
	return func(recording string) string {
		at := strings.LastIndex(recording[:strings.Index(recording, marker)], "\n") + 1
		quoted, _ := json.Marshal(script)
		return fmt.Sprintf("%s{\"dir\":\"shell\",\"msg\":%s}\n%s", recording[:at], quoted, recording[at:])
	}
}

// protocol is a recording in which the agent asks to make yes.txt and then answers.
type protocol struct {
	recording, answer string
	answerLine        string // an event that is an answer, around %s
	input, output     int64
	cost              float64
}

var protocols = []protocol{
	{"claude/approve-deny", "One made, one refused.", `{"result":"%s","type":"result"}`, 450, 60, 0.002574},
	{"codex/approve-deny", "One made, one refused.", `{"method":"item/completed","params":{"item":{"text":"%s","type":"agentMessage"},"threadId":"01a2d58f-87dd-7b73-b338-11ccddc6e2bd"}}`, 300, 60, 0},
	{"gemini/acp-approve-deny", "Made it.", acpChunk("5890ecbd-9368-4f9e-a055-23f5e3adbd16"), 200, 40, 0},
	{"opencode/approve-deny", "Made it.", acpChunk("ses_d2a6d5a55ffernO6ghaJXVOVlk"), 100, 20, 0.0002},
}

func acpChunk(session string) string {
	return `{"method":"session/update","params":{"update":{"content":{"text":"%s"},"sessionUpdate":"agent_message_chunk"},"sessionId":"` + session + `"}}`
}

func onProtocols(t *testing.T, test func(*testing.T, protocol)) {
	t.Parallel()
	for _, p := range protocols {
		t.Run(filepath.Dir(p.recording), func(t *testing.T) {
			t.Parallel()
			test(t, p)
		})
	}
}

func (p protocol) desk(t *testing.T, edits ...func(string) string) *desk {
	d := replaying(t, p.recording, edits...)
	d.allow = func(_ context.Context, p core.Permission) bool { return strings.Contains(p.Detail, "yes.txt") }
	return d
}

// printLong is a script that prints line with so many megabytes in place of %s.
func printLong(line string, megabytes int) string {
	head, tail, _ := strings.Cut(line, "%s")
	return fmt.Sprintf(`printf %%s '%s'; head -c %d /dev/zero | tr '\0' x; echo '%s'`, head, megabytes<<20, tail)
}

func expectUsage(t *testing.T, got core.Usage, input, output int64, cost float64) {
	t.Helper()
	if got.InputTokens != input || got.OutputTokens != output || (got.CostUSD == nil) != (cost == 0) ||
		got.CostUSD != nil && math.Abs(*got.CostUSD-cost) > 1e-9 {
		shown, _ := json.Marshal(got)
		t.Errorf("usage is %s, want %d, %d and $%v", shown, input, output, cost)
	}
}

func TestAnswerWithApprovals(t *testing.T) {
	onProtocols(t, func(t *testing.T, p protocol) {
		d := p.desk(t)
		expectUsage(t, d.answers("Make files", p.answer).Usage, p.input, p.output, p.cost)
		if d.conversation == "" || d.asked[0].Action != "run a command" || !strings.Contains(d.asked[0].Detail, "touch yes.txt") {
			t.Errorf("conversation %q, questions %q", d.conversation, d.asked)
		}
		if log := d.log.String(); !slices.Contains(d.steps, "Running touch yes.txt") || strings.Count(log, p.answer+"\n") != 1 {
			t.Errorf("steps %q, log %q", d.steps, log)
		}
	})
}

var (
	allowAll = strings.NewReplacer(`"deny"`, `"allow"`, `"decline"`, `"accept"`, `"selected","optionId":"cancel"`, `"selected","optionId":"proceed_once"`, `"selected","optionId":"reject"`, `"selected","optionId":"once"`).Replace
	denyAll  = strings.NewReplacer(`"allow"`, `"deny"`, `"accept"`, `"decline"`, `"selected","optionId":"proceed_once"`, `"selected","optionId":"cancel"`, `"selected","optionId":"once"`, `"selected","optionId":"reject"`).Replace
)

func TestFullAccessNeverAsks(t *testing.T) {
	onProtocols(t, func(t *testing.T, p protocol) {
		d := p.desk(t, allowAll)
		d.Agent.Access = core.Full
		if d.answers("Make files", p.answer); len(d.asked) > 0 {
			t.Errorf("asked %q", d.asked)
		}
	})
}

func TestReadAccessRefusesAndSaysSo(t *testing.T) {
	onProtocols(t, func(t *testing.T, p protocol) {
		d := p.desk(t, denyAll)
		d.Agent.Access = core.Read
		if notes := d.answers("Make files", p.answer).Notes; len(d.asked) > 0 || len(notes) == 0 || !strings.Contains(notes[0], "touch yes.txt") {
			t.Errorf("asked %q, notes %q", d.asked, notes)
		}
	})
}

func TestNoiseIsPassedOver(t *testing.T) {
	onProtocols(t, func(t *testing.T, p protocol) {
		d := p.desk(t, before(p.answer, printLong(`{"type":"new","method":"new","output":"%s"}`, 30)+`
			printf 'garbage \377\n{"half":\n[1]\n'; yes '{"method":"session/update"}' | head -3000; yes flood | head -c 5000000 >&2`))
		if d.answers("Make files", p.answer); d.log.Len() > 64<<10 {
			t.Errorf("the log has %d bytes", d.log.Len())
		}
	})
}

func TestOverlongAnswerIsCut(t *testing.T) {
	onProtocols(t, func(t *testing.T, p protocol) {
		marker := map[core.RuntimeName]string{core.Claude: p.answer, core.Codex: "turn/completed"}[runtimeOf[filepath.Dir(p.recording)]]
		d := p.desk(t, before(cmp.Or(marker, p.answer), printLong(p.answerLine, 11)))
		if result := d.ask("Write"); !result.Cut || len(result.Answer) != core.MaxAnswerBytes {
			t.Errorf("%d bytes, cut: %t", len(result.Answer), result.Cut)
		}
	})
}

func TestExitInMidTurnIsWorthARetry(t *testing.T) {
	onProtocols(t, func(t *testing.T, p protocol) {
		d := p.desk(t, before(p.answer, "echo out of memory >&2; exit 3"))
		if failure := d.fails(core.Transient); !strings.Contains(failure.Output, "out of memory") {
			t.Errorf("%#v", failure)
		}
	})
}

func TestStopEndsAStubbornGrandchild(t *testing.T) {
	onProtocols(t, func(t *testing.T, p protocol) {
		d := p.desk(t, before(p.answer, "trap '' TERM; sleep 600 & echo $! > pid; wait"))
		d.stops(func() bool { return read(d.path("pid")) != "" })
		if alive(t, read(d.path("pid"))) {
			t.Error("it lives")
		}
	})
}

func TestStopWithdrawsAQuestion(t *testing.T) {
	t.Parallel()
	d := replaying(t, "claude/interrupt-during-approval")
	var waiting atomic.Bool
	d.allow = func(ctx context.Context, _ core.Permission) bool {
		waiting.Store(true)
		defer waiting.Store(false)
		<-ctx.Done()
		return true
	}
	if d.stops(waiting.Load); waiting.Load() || strings.Contains(d.log.String(), "Allowed") {
		t.Error("the question outlived the run, or a late answer counted")
	}
}

func TestProgramsThatAreNoSuchCLI(t *testing.T) {
	onProtocols(t, func(t *testing.T, p protocol) {
		d := p.desk(t)
		d.Agent.Command = []string{"sh", "-c", "echo 'unknown option'; exit 2"}
		if failure := d.fails(core.Broken); failure.Output != "unknown option" || !strings.Contains(failure.Cause, "exit status 2") {
			t.Errorf("%#v", failure)
		}
		d.Agent.Command = []string{"no-such-cli"}
		d.fails(core.NotInstalled)
		d.Agent.Command = []string{"sh", "-c", "echo $$ > pid; exec sleep 600"}
		if d.stops(func() bool { return read(d.path("pid")) != "" }); alive(t, read(d.path("pid"))) {
			t.Error("a CLI that never answered lives")
		}
	})
}

func TestRecordedFailures(t *testing.T) {
	t.Parallel()
	for _, tt := range []struct {
		recording string
		resumes   bool
		want      core.FailureKind
		resetAt   int64
	}{
		{"claude/not-logged-in", false, core.NotLoggedIn, 0},
		{"claude/401-oauth", false, core.NotLoggedIn, 0},
		{"claude/usage-limit", false, core.UsageLimit, 1798886358},
		{"claude/429-retry-after", false, core.Transient, 0},
		{"claude/500", false, core.Transient, 0},
		{"claude/no-credit", false, core.Broken, 0},
		{"claude/prompt-too-long", false, core.Broken, 0},
		{"claude/resume-gone", true, core.ConversationGone, 0},
		{"codex/not-logged-in", false, core.NotLoggedIn, 0},
		{"codex/usage-limit", false, core.UsageLimit, 1798886569},
		{"codex/429", false, core.Transient, 0},
		{"codex/500", false, core.Transient, 0},
		{"codex/no-network", false, core.Transient, 0},
		{"codex/resume-busy", true, core.Transient, 0},
		{"codex/resume-gone", true, core.ConversationGone, 0},
		{"gemini/acp-not-logged-in", false, core.NotLoggedIn, 0},
		{"gemini/acp-approve-deny", true, core.ConversationGone, 0},
		{"opencode/401", false, core.NotLoggedIn, 0},
		{"opencode/500", false, core.Transient, 0},
		{"opencode/load-gone", true, core.ConversationGone, 0},
	} {
		t.Run(tt.recording, func(t *testing.T) {
			t.Parallel()
			d := replaying(t, tt.recording)
			if tt.resumes {
				d.conversation = "old"
			}
			failure := d.fails(tt.want)
			if max(failure.ResetAt.Unix(), 0) != tt.resetAt || strings.Contains(failure.Output, "heard ") {
				t.Errorf("%#v", failure)
			}
		})
	}
}

func TestResumeCountsOnlyTheNewTurn(t *testing.T) {
	t.Parallel()
	d := replaying(t, "codex/resume")
	d.conversation = "01a2d58f-8314-7583-b2a3-4251d3f95ae4"
	expectUsage(t, d.answers("third", "ok").Usage, 100, 20, 0)

	// The replayed history is no answer, and the total cost is not this turn's.
	d = replaying(t, "opencode/load")
	d.conversation = "ses_d2a6d5a55ffernO6ghaJXVOVlk"
	expectUsage(t, d.answers("third", "ok").Usage, 100, 20, 0)
}

func TestQuestionReachesTheThread(t *testing.T) {
	t.Parallel()
	d := replaying(t, "claude/ask-user-question", replace(`"behavior":"allow"`, `"behavior":"deny"`))
	if notes := d.ask("ask").Notes; !slices.Equal(notes, []string{"Backend asks:\n\n> Which?\n> - A\n> - B"}) {
		t.Errorf("notes: %q", notes)
	}
}

func TestOpencodePluginsNeedTrust(t *testing.T) {
	t.Parallel()
	opencode := protocols[3]
	for name, text := range map[string]string{
		".opencode/plugin/a.js":   "",
		".opencode/plugins/a.ts":  "",
		"opencode.json":           `{"plugin":["./a.js"]}`,
		".opencode/opencode.json": `{"\u0070lugins":["./a.js"]}`,
	} {
		d := opencode.desk(t)
		d.runtime.Prepare(d.Launch)
		<-d.runtime.pool.idle[0].ready
		write(t, d.path(name), text)
		if failure := d.fails(core.Broken); !strings.HasSuffix(failure.Output, name) {
			t.Errorf("%s: %#v", name, failure)
		}

		write(t, d.path(".git"), "")
		write(t, d.path("part/README"), "")
		d.Dir = d.path("part")
		d.fails(core.Broken)
		d.TrustRepoConfig = true
		d.answers("Make files", opencode.answer)
	}
}

// asks has the CLI make a request just before its answer, and wait for the reply.
func (p protocol) asks(request string) func(string) string {
	return func(recording string) string {
		at := strings.LastIndex(recording[:strings.Index(recording, p.answer)], "\n") + 1
		return recording[:at] + `{"dir":"out","msg":` + request + "}\n" + `{"dir":"in","msg":{"result":{}}}` + "\n" + recording[at:]
	}
}

func TestQuestionRequestsAreAnswered(t *testing.T) {
	t.Parallel()
	for request, p := range map[string]protocol{
		`{"id":9,"method":"item/tool/requestUserInput","params":{"questions":[{"id":"q","question":"Which?"}]}}`: protocols[1],
		`{"id":9,"method":"mcpServer/elicitation/request","params":{"message":"Which?"}}`:                        protocols[1],
		`{"jsonrpc":"2.0","id":9,"method":"elicitation/create","params":{"message":"Which?"}}`:                   protocols[3],
	} {
		edits := []func(string) string{p.asks(request)}
		if strings.Contains(request, "elicitation") {
			edits = append(edits, replace(`{"result":{}}`, `{"result":{"action":"decline"}}`))
		}
		if notes := p.desk(t, edits...).answers("Make files", p.answer).Notes; !slices.Equal(notes, []string{"Backend asks:\n\n> Which?"}) {
			t.Errorf("%s: notes %q", request, notes)
		}
	}
}
