// Command standin plays an AI CLI for tests: it passes each prompt to the test
// that listens in a folder, and does as it is told. With Claude Code's flags it
// speaks that CLI's protocol; without, it is a plain command.
//
//	standin FOLDER [FLAGS]
package main

import (
	"context"
	"encoding/json"
	"io"
	"log"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"

	"baton/bot/bottest/standin/cue"
)

func main() {
	stage := os.Args[1]
	if slices.Contains(os.Args, "stream-json") {
		playClaude(stage)
		return
	}
	prompt, err := io.ReadAll(os.Stdin)
	check(err)
	end := play(stage, cue.Turn{Prompt: string(prompt)}, func(cue.Cue) bool { return false })
	if end.APIStatus != 0 {
		log.Fatalf("the stand-in failed with status %d", end.APIStatus)
	}
	_, err = os.Stdout.Write(end.Answer)
	check(err)
}

// play reports a turn to the test, and follows its cues to the end.
func play(stage string, turn cue.Turn, perform func(cue.Cue) (allowed bool)) cue.End {
	conn, err := new(net.Dialer).DialContext(context.Background(), "unix", filepath.Join(stage, "socket"))
	check(err)
	defer conn.Close()
	turn.Dir, _ = os.Getwd()
	turn.Env, turn.PID = os.Environ(), os.Getpid()
	to, from := json.NewEncoder(conn), json.NewDecoder(conn)
	check(to.Encode(turn))
	for {
		var next cue.Cue
		check(from.Decode(&next))
		switch {
		case next.End != nil:
			return *next.End
		case next.Stubborn:
			check(to.Encode(cue.Done{PID: startStubborn()}))
		default:
			check(to.Encode(cue.Done{Allowed: perform(next)}))
		}
	}
}

func startStubborn() (pid int) {
	child := exec.CommandContext(context.Background(), "sh", "-c", `trap "" TERM INT HUP; echo; exec sleep 300`)
	child.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	ready, err := child.StdoutPipe()
	check(err)
	check(child.Start())
	_, err = ready.Read(make([]byte, 1))
	check(err)
	return child.Process.Pid
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
