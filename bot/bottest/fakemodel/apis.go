package fakemodel

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
)

type messages struct {
	Messages []struct {
		Role    string
		Content content
	}
}

func parseAnthropic(body []byte, t *transcript) {
	var request messages
	_ = json.Unmarshal(body, &request)
	for _, m := range request.Messages {
		for _, b := range m.Content {
			switch {
			case m.Role == "assistant":
				t.answered = true
			case b.Type == "tool_result":
				t.result(b.Content.String())
			case m.Role == "user":
				t.user(b.Text)
			}
		}
	}
}

func answerAnthropic(w http.ResponseWriter, id string, step Step) {
	start, delta, stop := object{"type": "text", "text": ""}, object{"type": "text_delta", "text": step.text}, "end_turn"
	if step.move != say {
		name, input := step.call("Write", "Read", "Bash", "file_path")
		start = object{"type": "tool_use", "id": "toolu_" + id, "name": name, "input": object{}}
		delta, stop = object{"type": "input_json_delta", "partial_json": encode(input)}, "tool_use"
	}
	stream(w,
		object{"type": "message_start", "message": object{"id": "msg_" + id, "type": "message", "role": "assistant",
			"model": claudeModel, "content": []object{}, "usage": object{"input_tokens": InputTokens, "output_tokens": 1}}},
		object{"type": "content_block_start", "index": 0, "content_block": start},
		object{"type": "content_block_delta", "index": 0, "delta": delta},
		object{"type": "content_block_stop", "index": 0},
		object{"type": "message_delta", "delta": object{"stop_reason": stop}, "usage": object{"output_tokens": OutputTokens}},
		object{"type": "message_stop"})
}

func refuseAnthropic(h http.Header, step Step) object {
	if step.move == limit {
		h.Set("anthropic-ratelimit-unified-status", "rejected")
		h.Set("anthropic-ratelimit-unified-reset", fmt.Sprint(step.resetAt.Unix()))
		h.Set("anthropic-ratelimit-unified-representative-claim", "five_hour")
	}
	kind := "api_error"
	switch step.status {
	case http.StatusUnauthorized:
		kind = "authentication_error"
	case http.StatusTooManyRequests:
		kind = "rate_limit_error"
	}
	return object{"type": "error", "error": object{"type": kind, "message": step.complaint()}}
}

func parseResponses(body []byte, t *transcript) {
	var request struct {
		Input []struct {
			Type, Role      string
			Content, Output content
		}
	}
	_ = json.Unmarshal(body, &request)
	for _, item := range request.Input {
		switch {
		case strings.HasSuffix(item.Type, "_call_output"):
			t.result(item.Output.String())
		case item.Role == "assistant":
			t.answered = true
		case item.Role == "user":
			t.user(item.Content.String())
		}
	}
}

func answerResponses(w http.ResponseWriter, id string, step Step) {
	exec := func(arguments object) object {
		return object{"type": "function_call", "call_id": "call_" + id, "name": "exec_command", "arguments": encode(arguments)}
	}
	var item object
	switch step.move {
	case write:
		lines := "+" + strings.ReplaceAll(strings.TrimSuffix(step.text, "\n"), "\n", "\n+")
		item = object{"type": "custom_tool_call", "call_id": "call_" + id, "name": "apply_patch",
			"input": "*** Begin Patch\n*** Add File: " + step.path + "\n" + lines + "\n*** End Patch\n"}
	case read:
		item = exec(object{"cmd": "cat '" + strings.ReplaceAll(step.path, "'", `'\''`) + "'"})
	case run:
		item = exec(object{"cmd": step.text})
	case runOutside:
		item = exec(object{"cmd": step.text, "sandbox_permissions": "require_escalated", "justification": "It needs more."})
	default:
		item = object{"type": "message", "role": "assistant", "id": "msg_" + id, "content": []object{{"type": "output_text", "text": step.text}}}
	}
	stream(w,
		object{"type": "response.created", "response": object{"id": "resp_" + id}},
		object{"type": "response.output_item.done", "item": item},
		object{"type": "response.completed", "response": object{"id": "resp_" + id,
			"usage": object{"input_tokens": InputTokens, "output_tokens": OutputTokens, "total_tokens": InputTokens + OutputTokens}}})
}

func refuseOpenAI(h http.Header, step Step) object {
	if step.move != limit {
		return object{"error": object{"message": step.complaint()}}
	}
	h.Set("x-codex-primary-used-percent", "100")
	h.Set("x-codex-primary-window-minutes", "300")
	h.Set("x-codex-primary-reset-at", fmt.Sprint(step.resetAt.Unix()))
	return object{"error": object{"type": "usage_limit_reached", "message": step.complaint(), "resets_at": step.resetAt.Unix()}}
}

func parseChat(body []byte, t *transcript) {
	var request messages
	_ = json.Unmarshal(body, &request)
	for _, m := range request.Messages {
		switch m.Role {
		case "tool":
			t.result(m.Content.String())
		case "assistant":
			t.answered = true
		case "user":
			t.user(m.Content.String())
		}
	}
}

func answerChat(w http.ResponseWriter, id string, step Step) {
	delta, finish := object{"role": "assistant", "content": step.text}, "stop"
	if step.move != say {
		name, input := step.call("write", "read", "bash", "filePath")
		call := object{"index": 0, "id": "call_" + id, "type": "function", "function": object{"name": name, "arguments": encode(input)}}
		delta, finish = object{"role": "assistant", "tool_calls": []object{call}}, "tool_calls"
	}
	stream(w,
		object{"choices": []object{{"index": 0, "delta": delta}}},
		object{"choices": []object{{"index": 0, "delta": object{}, "finish_reason": finish}},
			"usage": object{"prompt_tokens": InputTokens, "completion_tokens": OutputTokens}})
	fmt.Fprint(w, "data: [DONE]\n\n")
}

func parseGoogle(body []byte, t *transcript) {
	var request struct {
		Contents []struct {
			Role  string
			Parts []struct {
				Text             string
				FunctionResponse *struct {
					Response struct{ Output, Error string }
				}
			}
		}
	}
	_ = json.Unmarshal(body, &request)
	for _, m := range request.Contents {
		for _, part := range m.Parts {
			switch {
			case m.Role == "model":
				t.answered = true
			case part.FunctionResponse != nil:
				t.result(part.FunctionResponse.Response.Output + part.FunctionResponse.Response.Error)
			default:
				t.user(part.Text)
			}
		}
	}
}

func answerGoogle(w http.ResponseWriter, _ string, step Step) {
	part := object{"text": step.text}
	if step.move != say {
		name, input := step.call("write_file", "read_file", "run_shell_command", "file_path")
		part = object{"functionCall": object{"name": name, "args": input}}
	}
	stream(w, object{
		"candidates":    []object{{"content": object{"role": "model", "parts": []object{part}}, "finishReason": "STOP"}},
		"usageMetadata": object{"promptTokenCount": InputTokens, "candidatesTokenCount": OutputTokens, "totalTokenCount": InputTokens + OutputTokens},
	})
}

func refuseGoogle(_ http.Header, step Step) object {
	refusal := object{"code": step.status, "message": step.complaint()}
	if step.move == limit {
		refusal["status"] = "RESOURCE_EXHAUSTED"
		refusal["details"] = []object{{"@type": "type.googleapis.com/google.rpc.QuotaFailure",
			"violations": []object{{"quotaId": "GenerateRequestsPerDayPerProjectPerModel"}}}}
	}
	return object{"error": refusal}
}

// call returns a step's tool call, for a CLI whose tools and path argument have these names.
func (s Step) call(writeTool, readTool, runTool, path string) (name string, input object) {
	switch s.move {
	case write:
		return writeTool, object{path: s.path, "content": s.text}
	case read:
		return readTool, object{path: s.path}
	case use:
		return s.text, s.input
	default:
		return runTool, object{"command": s.text, "description": "Run it"}
	}
}

func (s Step) complaint() string {
	switch {
	case s.move == limit:
		return "The usage limit has been reached"
	case s.status == http.StatusUnauthorized:
		return "Incorrect API key provided"
	}
	return http.StatusText(s.status)
}
