package acp

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"
)

func TestRetries(t *testing.T) {
	const line = `timestamp=2027-01-02T10:29:01.132Z level=ERROR run=ee783789 message="stream error" providerID=fake modelID=m ` +
		`session.id=%s small=%t agent=build mode=primary error.error="AI_APICallError: Too Many Requests"` + "\n"
	for script, want := range map[string]bool{"ff": false, "fff": true, "ffaff": false, "fw": true, "faw": false, "sssw": false, "tttw": false} {
		synctest.Test(t, func(t *testing.T) {
			cancelled := false
			r := &retries{session: "ours", giveUp: func() { cancelled = true }}
			defer r.forget()
			for _, event := range script {
				switch event {
				case 'f': // a failure
					r.see(fmt.Appendf(nil, line, "ours", false))
				case 's': // a subagent's
					r.see(fmt.Appendf(nil, line, "other", false))
				case 't': // in making a title
					r.see(fmt.Appendf(nil, line, "ours", true))
				case 'a': // an answer
					r.forget()
				case 'w': // a long Retry-After
					time.Sleep(time.Hour)
				}
				synctest.Wait()
			}
			if said, gaveUp := r.outcome(); gaveUp != want || cancelled != want || want && said != `"AI_APICallError: Too Many Requests"` {
				t.Errorf("%s: gave up %t, with %q", script, gaveUp, said)
			}
		})
	}
}
