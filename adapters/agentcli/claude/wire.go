package claude

import (
	"cmp"
	"encoding/json"
	"slices"

	"baton/adapters/agentcli/driver"
	"baton/adapters/agentcli/proc"
	"baton/core"
)

type outgoing struct {
	Type           string    `json:"type"`
	RequestID      string    `json:"request_id,omitempty"`
	Request        *control  `json:"request,omitempty"`
	Response       *response `json:"response,omitempty"`
	UUID           string    `json:"uuid,omitempty"`
	ClientComposed bool      `json:"client_composed,omitempty"`
	Message        *prompt   `json:"message,omitempty"`
}

type control struct {
	Subtype            string          `json:"subtype"`
	AppendSystemPrompt string          `json:"appendSystemPrompt,omitempty"`
	CancelQueued       bool            `json:"cancel_queued,omitempty"`
	Hooks              json.RawMessage `json:"hooks,omitempty"`
}

type response struct {
	Subtype   string   `json:"subtype"`
	RequestID string   `json:"request_id"`
	Verdict   *verdict `json:"response,omitempty"`
	Error     string   `json:"error,omitempty"`
}

type verdict struct {
	Behavior     string          `json:"behavior,omitempty"`
	UpdatedInput json.RawMessage `json:"updatedInput,omitempty"`
	Message      string          `json:"message,omitempty"`
	OfHook       json.RawMessage `json:"hookSpecificOutput,omitempty"`
}

type prompt struct {
	Role    string `json:"role"`
	Content string `json:"content"`
}

// event is any line from the CLI.
type event struct {
	Type, Subtype string
	SessionID     string `json:"session_id"`
	Error         string

	Message struct{ Content []block }
	Parent  string `json:"parent_tool_use_id"` // set on a subagent's messages

	RequestID string `json:"request_id"`
	Request   struct {
		Subtype  string
		ToolName string `json:"tool_name"`
		Input    json.RawMessage
	}
	Response struct{ Subtype, Error string }

	RateLimit struct {
		Status         string
		ResetsAt       int64
		IsUsingOverage bool // past the limit, but paying to go on
	} `json:"rate_limit_info"`

	Result         string
	IsError        bool `json:"is_error"`
	Errors         []string
	APIError       string   `json:"api_error"`
	APIStatus      int      `json:"api_error_status"`
	TerminalReason string   `json:"terminal_reason"`
	Prompts        []string `json:"user_message_uuids"`
	Origin         struct{ Kind string }
	Denials        []struct {
		ToolName string          `json:"tool_name"`
		Input    json.RawMessage `json:"tool_input"`
	} `json:"permission_denials"`
	Usage struct {
		Input         int64 `json:"input_tokens"`
		CacheRead     int64 `json:"cache_read_input_tokens"`
		CacheCreation int64 `json:"cache_creation_input_tokens"`
		Output        int64 `json:"output_tokens"`
	}
	Models map[string]struct {
		InputTokens, CacheReadInputTokens, CacheCreationInputTokens, OutputTokens int64
		CostUSD                                                                   float64
	} `json:"model_usage_since_last_result"`
}

// answers reports whether a result belongs to that prompt, and not to a background task.
func (e event) answers(prompt string) bool {
	return slices.Contains(e.Prompts, prompt) || len(e.Prompts) == 0 && e.Origin.Kind != "task-notification"
}

type block struct {
	Type, Text, Name string
	Input            json.RawMessage
	Content          output
}

// output is the text of a tool's result, which comes as a string or as blocks.
type output string

func (o *output) UnmarshalJSON(data []byte) error {
	var blocks []struct{ Text string }
	proc.Decode(data, (*string)(o))
	if data[0] == '[' {
		proc.Decode(data, &blocks)
	}
	for _, b := range blocks {
		*o += output(b.Text + "\n")
	}
	return nil
}

// toolCall is what the tools' inputs have that people want to see.
type toolCall struct {
	tool                                            string
	input                                           json.RawMessage
	Command, Path, Pattern, URL, Query, Description string
	FilePath                                        string `json:"file_path"`
	NotebookPath                                    string `json:"notebook_path"`
	Questions                                       []driver.Question
}

func describe(tool string, input json.RawMessage) toolCall {
	call := toolCall{tool: tool, input: input}
	proc.Decode(input, &call)
	return call
}

func (c toolCall) step() (verb, subject string) {
	switch c.tool {
	case "Bash":
		return "Running", c.Command
	case "Read":
		return "Reading", c.FilePath
	case "Edit", "Write", "NotebookEdit":
		return "Editing", cmp.Or(c.FilePath, c.NotebookPath)
	case "Grep", "Glob", "WebSearch":
		return "Searching for", cmp.Or(c.Pattern, c.Query)
	}
	return "Using " + c.tool, cmp.Or(c.URL, c.Description)
}

func (c toolCall) permission() core.Permission {
	switch c.tool {
	case "Bash":
		return core.Permission{Action: driver.RunCommand, Detail: c.Command}
	case "Read", "Grep", "Glob":
		return core.Permission{Action: driver.ReadFile, Detail: cmp.Or(c.FilePath, c.Path, c.Pattern)}
	case "Edit", "Write", "NotebookEdit":
		return core.Permission{Action: driver.WriteFile, Detail: cmp.Or(c.FilePath, c.NotebookPath)}
	case "WebFetch", "WebSearch":
		return core.Permission{Action: driver.FetchPage, Detail: cmp.Or(c.URL, c.Query)}
	}
	return core.Permission{Action: driver.UseTool, Detail: c.tool + " " + string(c.input)}
}
