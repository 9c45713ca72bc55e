package agentcli

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"go.uber.org/goleak"
)

// TestMain lets the test binary stand in for other programs.
func TestMain(m *testing.M) {
	var err error
	switch args := append(os.Args[1:], ""); args[0] {
	case "replay":
		err = replay(args[1])
	case "detach":
		err = detach(os.Args[2:])
	default:
		goleak.VerifyTestMain(m)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func testBinary(t *testing.T) string {
	path, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// detach is setsid(1), which macOS lacks. It leaves its pid in a file.
func detach(command []string) error {
	pid, err := syscall.Setsid()
	return cmp.Or(err, os.WriteFile("pid", fmt.Append(nil, pid), 0o600),
		syscall.Exec("/usr/bin/env", append([]string{"env"}, command...), os.Environ()))
}

type wireLine struct {
	ID           json.RawMessage
	RequestID    string `json:"request_id"`
	Method, Type string
	Request      struct{ Subtype string }
	raw          string
}

func parseLine(raw []byte) wireLine {
	line := wireLine{raw: string(raw)}
	_ = json.Unmarshal(raw, &line)
	return line
}

var decision = regexp.MustCompile(`"(behavior|decision|optionId|action)":"\w+"`)

// gist is what must be as recorded: the kind of message, and what it decides.
func (l wireLine) gist() string {
	method := strings.Replace(l.Method, "session/resume", "session/load", 1)
	return method + l.Type + l.Request.Subtype + decision.FindString(l.raw)
}

// replay says what a real CLI said, each time it has heard what that CLI heard.
// Beside the recorded directions there is "shell", for a fault put in by a test.
func replay(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	stdin := bufio.NewReader(os.Stdin)
	ids := map[string]json.RawMessage{} // recorded → live
	for records := json.NewDecoder(file); records.More(); {
		var record struct {
			Dir string
			Msg json.RawMessage
		}
		if err := records.Decode(&record); err != nil {
			return err
		}
		recorded := parseLine(record.Msg)
		switch record.Dir {
		case "in":
			heard, err := hear(stdin, recorded)
			if err != nil {
				return err
			}
			if recorded.Method != "" {
				ids[string(recorded.ID)] = heard.ID
			}
		case "out":
			if id := ids[string(recorded.ID)]; id != nil && recorded.Method == "" {
				recorded.raw = strings.Replace(recorded.raw, `"id":`+string(recorded.ID), `"id":`+string(id), 1)
			}
			fmt.Println(recorded.raw)
		case "err":
			fmt.Fprintln(os.Stderr, recorded.raw)
		case "shell":
			var script string
			_ = json.Unmarshal(record.Msg, &script)
			cmd := exec.CommandContext(context.Background(), "sh", "-c", script)
			cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
			if err := cmd.Run(); err != nil {
				return err
			}
		}
	}
	_, err = io.Copy(io.Discard, stdin)
	return err
}

func hear(stdin *bufio.Reader, want wireLine) (wireLine, error) {
	for {
		raw, err := stdin.ReadBytes('\n')
		heard := parseLine(raw)
		switch {
		case err == nil && heard.gist() == want.gist():
			return heard, nil
		case heard.Method == "account/read", heard.Method == "command/exec", heard.Method == "thread/backgroundTerminals/clean":
			fmt.Printf("{\"id\":%s,\"result\":{}}\n", heard.ID)
		default:
			return heard, cmp.Or(err, fmt.Errorf("heard %s, want %s", raw, want.raw))
		}
	}
}
