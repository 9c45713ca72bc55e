package worker

import (
	"context"
	"errors"
	"os"

	"baton/core"
	"baton/core/issue"
	"baton/core/markdown"
	"baton/store"
)

// converse takes the agent's turn, in its conversation on this issue if the CLI still has that.
func (j *job) converse(ctx context.Context, dir string, steps chan string) (core.Result, error) {
	known, err := j.conversation()
	if err != nil {
		return core.Result{}, err
	}
	if err := os.MkdirAll(j.outDir(), 0o700); err != nil {
		return core.Result{}, err
	}
	log := &runLog{path: j.pool.Data.Log(j.run.ID), secrets: j.pool.Desk.Secrets}
	defer log.Close()
	defer j.followLog(log)()

	turn := func(in store.Conversation) (core.Result, error) {
		text, err := j.prompt(in)
		if err != nil {
			return core.Result{}, err
		}
		return j.pool.Runtime.Run(ctx, core.Turn{
			Launch: j.pool.launch(j.workspace, j.issue.Number, j.agent, dir),
			Issue:  j.issue.ID, Conversation: in.CLIID, Prompt: text, OutDir: j.outDir(), Log: log,
			Began:   func(id string) { j.begin(in, id) },
			Step:    func(words string) { replace(steps, words) },
			Approve: j.approve,
		})
	}
	if known != nil && known.Runtime == j.agent.Runtime {
		result, err := turn(*known)
		if failure, ok := errors.AsType[*core.Failure](err); !ok || failure.Kind != core.ConversationGone {
			return result, err
		}
		j.tell(markdown.Escape(j.agent.Name) + " no longer has its earlier conversation, and starts afresh from this thread.")
	}
	return turn(store.Conversation{IssueID: j.issue.ID, Agent: j.agent.Name, Runtime: j.agent.Runtime})
}

// conversation returns the agent's on this issue, or nil. An issue's first run and a command have none.
func (j *job) conversation() (*store.Conversation, error) {
	if j.previous == "" || j.agent.Runtime == core.AnyCommand {
		return nil, nil
	}
	return j.pool.Desk.Store.Conversation(j.issue.ID, j.agent.Name)
}

func (p *Pool) launch(w *core.Workspace, issue int, a *core.Agent, dir string) core.Launch {
	l := core.Launch{Agent: a, Dir: dir, FilesDir: p.Data.IssueFiles(w.Name, issue), TrustRepoConfig: w.TrustRepoConfig}
	if p.Private != nil && a.Access != core.Full && a.Runtime != core.AnyCommand {
		l.Private = p.Private(w, dir)
	}
	return l
}

// begin stores the conversation's id at once, so that it can be resumed after a crash.
func (j *job) begin(in store.Conversation, id string) {
	j.beginning.Do(func() { close(j.began) })
	if id != "" && id != in.CLIID {
		in.CLIID = id
		j.note("the conversation's id", func(tx *store.Tx) { tx.PutConversation(in) })
	}
}

// replace leaves words as the one value in c, without waiting.
func replace(c chan string, words string) {
	select {
	case <-c:
	default:
	}
	select {
	case c <- words:
	default:
	}
}

// approve asks the thread. Whatever goes wrong is a denial.
func (j *job) approve(ctx context.Context, p core.Permission) bool {
	desk := j.pool.Desk
	answered := desk.Store.Watch(store.RunSteered)
	defer answered.Close()

	var a *store.Approval
	err := desk.On(j.issue.ID, func(i *issue.Issue) (err error) {
		r := i.Unfinished(j.run.ID)
		if !j.isAttemptOf(r) {
			return errOver
		}
		a, err = i.Ask(r, p)
		return err
	})
	ctx, cancel := context.WithTimeout(ctx, j.workspace.ApprovalTimeout)
	defer cancel()
	for err == nil && a.Verdict == store.Undecided {
		select {
		case <-answered.C:
			a, err = desk.Store.Approval(a.ID)
		case <-ctx.Done():
			timedOut := errors.Is(ctx.Err(), context.DeadlineExceeded)
			err = desk.On(j.issue.ID, func(i *issue.Issue) (err error) {
				a, err = i.Lapse(a.ID, timedOut)
				return err
			})
		}
	}
	if err != nil {
		j.log.Error("could not ask for an approval, so it is denied", "error", err)
		return false
	}
	return a.Verdict.Grants()
}
