package codex

import (
	"encoding/json"
	"strings"
	"time"

	"baton/adapters/agentcli/driver"
	"baton/adapters/agentcli/proc"
)

type outgoing struct {
	ID     json.RawMessage `json:"id,omitempty"`
	Method string          `json:"method,omitempty"`
	Params any             `json:"params,omitempty"`
	Result any             `json:"result,omitempty"`
	Error  *rpcError       `json:"error,omitempty"`
}

type rpcError struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
}

type threadParams struct {
	ThreadID       string     `json:"threadId,omitempty"`
	ExcludeTurns   bool       `json:"excludeTurns,omitempty"`
	Cwd            string     `json:"cwd"`
	Model          string     `json:"model,omitempty"`
	ApprovalPolicy string     `json:"approvalPolicy"`
	Reviewer       string     `json:"approvalsReviewer"`
	Permissions    string     `json:"permissions"`
	Roots          []string   `json:"runtimeWorkspaceRoots,omitempty"`
	Config         *overrides `json:"config,omitempty"`
	Instructions   string     `json:"developerInstructions,omitempty"`
}

type overrides struct {
	Profile string            `json:"default_permissions"`
	Files   map[string]string `json:"permissions.baton.filesystem"`
	Path    string            `json:"shell_environment_policy.set.PATH,omitempty"`
	Temp    string            `json:"shell_environment_policy.set.TMPDIR,omitempty"`
	CanAsk  bool              `json:"features.request_permissions_tool,omitempty"`
	// Always off, so that commands get baton's PATH. A login shell would source a
	// snapshot that the sandbox hides, and sh ends when such a file is missing.
	LoginShell bool `json:"allow_login_shell"`
}

type execParams struct {
	Command []string `json:"command"`
	Cwd     string   `json:"cwd"`
	Profile string   `json:"permissionProfile"`
}

type turnParams struct {
	ThreadID string  `json:"threadId"`
	Input    []input `json:"input"`
	Cwd      string  `json:"cwd"`
	Model    string  `json:"model,omitempty"`
}

type input struct {
	Type string `json:"type"`
	Text string `json:"text"`
}

type userAnswer struct {
	Answers []string `json:"answers"`
}

// message is any line from the CLI. The ids of its requests overlap ours.
type message struct {
	ID     json.RawMessage
	Method string
	Params params
	Result result
	Error  *rpcError
}

func (m message) isRequest() bool        { return m.Method != "" && m.ID != nil }
func (m message) answers(id string) bool { return m.Method == "" && string(m.ID) == id }

type result struct {
	Thread, Turn            struct{ ID string }
	Account                 *struct{}
	RequiresOpenaiAuth      bool
	ActivePermissionProfile *struct{}
	Stdout                  string
}

type params struct {
	ThreadID, TurnID, ItemID string
	Item                     item
	Turn                     struct {
		ID, Status string
		Error      turnError
	}
	TokenUsage struct{ Total, Last tokens }
	RateLimits rateLimits
	Error      turnError
	WillRetry  bool

	Command, Reason, Message string
	Permissions              json.RawMessage
	Questions                []driver.Question
	Meta                     struct {
		Kind      string          `json:"codex_approval_kind"`
		Arguments json.RawMessage `json:"tool_params"`
	} `json:"_meta"`
}

type tokens struct{ InputTokens, OutputTokens int64 }

type item struct {
	Type, ID, Text, Command, AggregatedOutput, Query, Tool string
	Phase                                                  string
	Questions                                              []struct{}
	CommandActions                                         []struct{ Command string }
	Changes                                                []struct {
		Path string
		Kind struct {
			MovePath string `json:"move_path"`
		}
	}
}

type rateLimits struct{ Primary, Secondary window }

type window struct {
	UsedPercent float64
	ResetsAt    int64
}

// resetAt returns when the last of the full windows resets, or zero.
func (l rateLimits) resetAt() (last time.Time) {
	for _, w := range []window{l.Primary, l.Secondary} {
		if at := time.Unix(w.ResetsAt, 0); w.UsedPercent >= 100 && w.ResetsAt > 0 && at.After(last) {
			last = at
		}
	}
	return last
}

type turnError struct {
	Message, AdditionalDetails string
	CodexErrorInfo             json.RawMessage // "name", or {"name":{"httpStatusCode":401}}
}

func (e turnError) text() string { return strings.TrimSpace(e.Message + "\n" + e.AdditionalDetails) }

func (e turnError) info() (name string, status int) {
	var detailed map[string]struct{ HTTPStatusCode int }
	proc.Decode(e.CodexErrorInfo, &name)
	proc.Decode(e.CodexErrorInfo, &detailed)
	for name, detail := range detailed {
		return name, detail.HTTPStatusCode
	}
	return name, 0
}
