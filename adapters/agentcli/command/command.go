// Package command runs any program as an agent: the prompt on stdin, the answer on stdout.
package command

import (
	"fmt"
	"io"
	"sync"

	"baton/adapters/agentcli/driver"
	"baton/core"
)

// tryAgain is EX_TEMPFAIL of sysexits.h.
const tryAgain = 75

type session struct{ driver.Launch }

// Start starts nothing, since such a program may act without waiting for its prompt.
func Start(l driver.Launch) (driver.Session, error) { return session{l}, nil }

func (s session) Turn(r *driver.Report) error {
	p, err := s.Spawn(nil, "BATON_AGENT="+r.Turn.Agent.Name, "BATON_OUT="+r.Turn.OutDir)
	if err != nil {
		return err
	}
	var writing sync.WaitGroup
	defer writing.Wait()
	writing.Go(func() {
		_, _ = io.WriteString(p.Stdin, r.Turn.Prompt) // it need not read its prompt
		p.Stdin.Close()
	})
	_, _ = io.CopyBuffer(r, p.Stdout, make([]byte, 8<<10))

	state := p.Wait()
	if state.Success() {
		return nil
	}
	failure := s.CLI.Broken(fmt.Sprintf("failed (%s).", state), "Mend what its output names, then retry.", p.Noise.String())
	if state.ExitCode() == tryAgain {
		failure.Kind = core.Transient
	}
	return failure
}
