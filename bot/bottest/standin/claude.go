package main

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"baton/bot/bottest/standin/cue"
)

// line is what baton sends to Claude Code.
type line struct {
	Type      string
	UUID      string
	RequestID string `json:"request_id"`
	Message   struct{ Content string }
	Response  struct{ Response struct{ Behavior string } }
}

// playClaude keeps a conversation as a file in the stage, so that a test can make it lose one.
func playClaude(stage string) {
	turn := cue.Turn{Conversation: rand.Text()}
	for _, arg := range os.Args {
		if id, ok := strings.CutPrefix(arg, "--resume="); ok {
			turn.Conversation, turn.Resumed = id, true
		}
	}
	memory := filepath.Join(stage, "conversations", turn.Conversation)
	if _, err := os.Stat(memory); turn.Resumed && err != nil {
		emit(`{"type":"result","subtype":"error_during_execution","is_error":true,"errors":[%s]}`, "No conversation found with session ID: "+turn.Conversation)
		os.Exit(1)
	}

	prompts, verdicts := make(chan line), make(chan bool)
	go listen(prompts, verdicts)
	for prompt := range prompts {
		check(os.MkdirAll(filepath.Dir(memory), 0o700))
		check(os.WriteFile(memory, nil, 0o600))
		emit(`{"type":"system","subtype":"init","session_id":%s}`, turn.Conversation)
		turn.Prompt = prompt.Message.Content
		finish(prompt.UUID, play(stage, turn, func(c cue.Cue) bool {
			switch {
			case c.Ask != "":
				emit(`{"type":"control_request","request_id":%s,"request":{"subtype":"can_use_tool","tool_name":"Bash","input":{"command":%s}}}`, rand.Text(), c.Ask)
				return <-verdicts
			case c.Step != "":
				emit(`{"type":"assistant","message":{"content":[{"type":"tool_use","name":"Bash","input":{"command":%s}}]}}`, c.Step)
			default:
				emit(`{"type":"assistant","message":{"content":[{"type":"text","text":%s}]}}`, c.Say)
			}
			return false
		}))
		turn.Resumed = true
	}
}

func listen(prompts chan<- line, verdicts chan<- bool) {
	for in := json.NewDecoder(os.Stdin); ; {
		var l line
		if in.Decode(&l) != nil {
			os.Exit(0)
		}
		switch {
		case l.Type == "user":
			prompts <- l
		case l.Type == "control_response":
			verdicts <- l.Response.Response.Behavior == "allow"
		case l.RequestID == "interrupt":
			emit(`{"type":"result","is_error":true,"terminal_reason":"aborted_tools"}`)
		default:
			emit(`{"type":"control_response","response":{"subtype":"success","request_id":%s}}`, l.RequestID)
		}
	}
}

func finish(prompt string, end cue.End) {
	const failed = `{"type":"result","subtype":"success","is_error":true,"terminal_reason":"api_error","user_message_uuids":[%s],`
	switch {
	case !end.LimitUntil.IsZero():
		emit(fmt.Sprintf(`{"type":"rate_limit_event","rate_limit_info":{"status":"rejected","resetsAt":%d}}`, end.LimitUntil.Unix()))
		emit(failed+`"api_error":"usage_limit_reached","api_error_status":429,"result":"You've hit your limit"}`, prompt)
	case end.APIStatus != 0:
		emit(failed+fmt.Sprintf(`"api_error_status":%d,"result":"API Error: %[1]d"}`, end.APIStatus), prompt)
	default:
		usage := fmt.Sprintf(`"model_usage_since_last_result":{"m":{"inputTokens":100,"outputTokens":20,"costUSD":%g}}}`, end.CostUSD)
		emit(`{"type":"result","subtype":"success","is_error":false,"user_message_uuids":[%s],"result":%s,`+usage, prompt, string(end.Answer))
	}
}

// emit prints a line, with each %s filled by a JSON string.
func emit(event string, texts ...string) {
	pieces := strings.Split(event, "%s")
	for n, text := range texts {
		quoted, _ := json.Marshal(text)
		pieces[n] += string(quoted)
	}
	fmt.Println(strings.Join(pieces, ""))
}
