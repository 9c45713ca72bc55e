package agentcli

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"baton/core"
)

// These tests edit the recordings to say what the CLIs' schemas and code allow.

var codexCLI, geminiCLI, opencodeCLI = protocols[1], protocols[2], protocols[3]

// says has the CLI print lines just before the first one that holds marker.
func says(marker string, lines ...string) func(string) string {
	return before(marker, "printf '%s\\n' '"+strings.Join(lines, "' '")+"'")
}

func codexMessage(fields string) string {
	return strings.Replace(codexCLI.answerLine, `"text":"%s"`, fields, 1)
}

func TestOtherFailures(t *testing.T) {
	t.Parallel()
	const tooLong = "more than its model can read"
	for _, tt := range []struct {
		recording, old, with string
		want                 core.FailureKind
		cause                string
	}{
		{"claude/prompt-too-long", `"terminal_reason":"prompt_too_long"`, `"terminal_reason":"blocking_limit"`, core.Broken, tooLong},
		{"claude/prompt-too-long", `"terminal_reason":"prompt_too_long"`, `"terminal_reason":"rapid_refill_breaker"`, core.Broken, tooLong},
		{"claude/no-credit", `"billing_error"`, `"overloaded"`, core.Transient, ""},
		{"codex/usage-limit", "usageLimitExceeded", "flexUnavailable", core.Transient, ""},
		{"codex/usage-limit", "usageLimitExceeded", "policyCapacityUnavailable", core.Transient, ""},
		{"codex/usage-limit", `"activePermissionProfile"`, `"other"`, core.Broken, "too old"},
		{"opencode/500", `"APIError"`, `"ContextOverflowError"`, core.Broken, tooLong},
	} {
		t.Run(tt.with, func(t *testing.T) {
			if failure := replaying(t, tt.recording, replace(tt.old, tt.with)).fails(tt.want); !strings.Contains(failure.Cause, tt.cause) {
				t.Errorf("%#v", failure)
			}
		})
	}
	if failure := geminiCLI.desk(t, replace("end_turn", "max_tokens")).fails(core.Broken); !strings.Contains(failure.Cause, tooLong) {
		t.Errorf("%#v", failure)
	}
}

func TestThrottleDuringOverageIsNoUsageLimit(t *testing.T) {
	t.Parallel()
	replaying(t, "claude/429-retry-after", says(`"type":"result"`,
		`{"type":"rate_limit_event","rate_limit_info":{"status":"rejected","resetsAt":1798886358,"isUsingOverage":true}}`)).fails(core.Transient)
}

func TestSparseUpdateKeepsTheResetTime(t *testing.T) {
	t.Parallel()
	d := replaying(t, "codex/usage-limit", says("turn/completed", `{"method":"account/rateLimits/updated","params":{"rateLimits":{"primary":null}}}`))
	if failure := d.fails(core.UsageLimit); failure.ResetAt.Unix() != 1798886569 {
		t.Errorf("%#v", failure)
	}
}

func TestCodexLosesNoMessageForThePerson(t *testing.T) {
	t.Parallel()
	d := codexCLI.desk(t, says("requestApproval",
		codexMessage(`"text":"First half.","phase":"partial_answer"`),
		codexMessage(`"text":"Looking.","phase":"commentary"`),
		codexMessage(`"text":"Which?","phase":"final_answer","delivery":"async","questions":[{"title":"Which?"}]`)))
	if notes := d.answers("Make files", "First half.\n\n"+codexCLI.answer).Notes; !slices.Equal(notes, []string{"Backend asks:\n\n> Which?"}) {
		t.Errorf("notes: %q", notes)
	}
}

func TestCodexMCPToolCanBeApproved(t *testing.T) {
	t.Parallel()
	for file, action := range map[string]string{"yes.txt": "accept", "no.txt": "decline"} {
		d := codexCLI.desk(t, codexCLI.asks(`{"id":9,"method":"mcpServer/elicitation/request","params":{"message":"Run make?",`+
			`"_meta":{"codex_approval_kind":"mcp_tool_call","tool_params":{"file":"`+file+`"}}}}`),
			replace(`{"result":{}}`, `{"result":{"action":"`+action+`"}}`))
		if notes := d.answers("Make files", codexCLI.answer).Notes; len(notes) > 0 {
			t.Errorf("notes: %q", notes)
		}
	}
}

func TestThoughtsCountAsOutput(t *testing.T) {
	t.Parallel()
	d := opencodeCLI.desk(t, replace(`"outputTokens":20`, `"outputTokens":20,"thoughtTokens":7`))
	expectUsage(t, d.ask("Make files").Usage, opencodeCLI.input, 27, opencodeCLI.cost)
}

func TestOpencodeReadsAndSearchesStayInside(t *testing.T) {
	t.Parallel()
	const request = `{"jsonrpc":"2.0","id":9,"method":"session/request_permission","params":{"toolCall":{"toolCallId":"r",%s},` +
		`"options":[{"optionId":"once","kind":"allow_once"},{"optionId":"reject","kind":"reject_once"}]}}`
	update := strings.Replace(opencodeCLI.answerLine, `"content":{"text":"%s"},"sessionUpdate":"agent_message_chunk"`,
		`"sessionUpdate":"tool_call_update","toolCallId":"r","locations":[{"path":"%s"}]`, 1)
	for _, tt := range []struct{ call, latePath, want string }{
		{`"kind":"read"`, "a.txt", "once"},
		{`"kind":"read"`, "link/a.txt", "reject"},
		{`"kind":"search","rawInput":{"pattern":"x"}`, "", "once"},
		{`"kind":"search","rawInput":{"pattern":"x","path":"link"},"locations":[{"path":"link"}]`, "", "reject"},
	} {
		reply := `{"dir":"in","msg":{"result":{"optionId":"` + tt.want + `"}}}`
		if tt.latePath != "" {
			reply = `{"dir":"out","msg":` + fmt.Sprintf(update, tt.latePath) + "}\n" + reply
		}
		d := opencodeCLI.desk(t, opencodeCLI.asks(fmt.Sprintf(request, tt.call)), replace(`{"dir":"in","msg":{"result":{}}}`, reply))
		if err := os.Symlink(t.TempDir(), d.path("link")); err != nil {
			t.Fatal(err)
		}
		d.answers("Make files", opencodeCLI.answer)
	}
}
