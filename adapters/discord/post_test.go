package discord

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"baton/bot/bottest/fakechat"
	"baton/bot/bottest/fakediscord"
	"baton/core"
)

// places gives a thread of each kind, made or not.
var places = map[string]func(*world) core.Thread{
	"thread to make": (*world).newThread,
	"thread":         func(w *world) core.Thread { return w.Reply(w.ines, w.newThread(), "more").Thread },
	"private thread": func(w *world) core.Thread { return w.NewPrivateThread(w.dev) },
	"channel":        func(w *world) core.Thread { return top(w.dev) },
	"forum":          func(w *world) core.Thread { return top(w.NewForum()) },
	"forum post":     func(w *world) core.Thread { return w.Say(w.ines, w.NewForum(), "hello").Thread },
	"direct":         func(w *world) core.Thread { return w.SayDirect(w.ines, "hello").Thread },
}

func everywhere(t *testing.T, test func(w *world, in core.Thread)) {
	t.Parallel()
	for name, place := range places {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			test(w, place(w))
		})
	}
}

func TestPostAndEdit(t *testing.T) {
	everywhere(t, func(w *world, in core.Thread) {
		status := newPost(in, "", "working")
		status.Title = strings.Repeat("🙂", 200)
		for i := range 25 {
			status.Buttons = append(status.Buttons, core.Button{Label: "Stop", Action: fmt.Sprint(i)})
		}
		r := w.post(status)
		in.ID = r.Thread
		answer := newPost(in, "뉴스_봇", "done")
		answer.File = &core.File{Name: "a \"b\"\r\n.txt", Data: []byte("data")}
		w.post(answer)
		w.equal(w.Posts(in)[0].Buttons, status.Buttons)

		if !in.Direct {
			w.Archive(in)
		}
		w.restart()
		status.Text, status.Buttons = "finished", nil
		w.equal(w.chat.Edit(w.Context(), r.Message, status), nil)
		w.post(newPost(in, "QA", "agreed"))
		w.equal(w.lines(in), []string{"baton: finished", "뉴스_봇: done", "QA: agreed"})
		w.equal([]any{w.Posts(in)[0].Buttons, *w.Posts(in)[1].File}, []any{[]core.Button{}, core.File{Name: `a "b" .txt`, Data: []byte("data")}})
	})
}

func TestFindTellsEqualTextsApart(t *testing.T) {
	everywhere(t, func(w *world, in core.Thread) {
		for _, sender := range []string{"QA", ""} {
			for _, fault := range []fakechat.Fault{fakechat.ServerError, fakechat.LandedError, fakechat.ServerError, fakechat.LandedLost} {
				p := newPost(in, sender, "the same")
				w.restart()
				if _, found, err := w.chat.Find(w.Context(), p); found || err != nil {
					w.Fatalf("before posting: %v, %v", found, err)
				}
				w.FailPosts(fault)
				_, err := w.chat.Post(w.Context(), p)
				w.fails(err, core.Unknown, "Discord")
				if strings.Contains(err.Error(), "secret") {
					w.Errorf("a webhook's token is in %q", err)
				}

				w.restart()
				r, found, err := w.chat.Find(w.Context(), p)
				w.equal([]any{found, err}, []any{fault != fakechat.ServerError, nil})
				if found {
					posts := w.Posts(core.Thread{ID: r.Thread})
					w.equal(r.Message, posts[len(posts)-1].ID)
				}
			}
		}
	})
}

func TestFindSurvivesStrippedCharacters(t *testing.T) {
	everywhere(t, func(w *world, in core.Thread) {
		w.StripInvisible()
		for _, sender := range []string{"QA", ""} {
			w.restart()
			for range 2 { // before Discord has shown that it strips, and after
				lost, unsent := newPost(in, sender, "the same"), newPost(in, sender, "the same")
				w.FailPosts(fakechat.LandedLost)
				_, err := w.chat.Post(w.Context(), lost)
				w.fails(err, core.Unknown, "Discord")
				w.post(newPost(in, sender, "the same"))

				_, found, err := w.chat.Find(w.Context(), lost)
				w.equal([]any{found, err}, []any{true, nil})
				_, found, err = w.chat.Find(w.Context(), unsent)
				w.equal([]any{found, err}, []any{false, nil})
			}
		}
	})
}

func TestFooterShowsOnlyWhileItIsNeeded(t *testing.T) {
	w := newWorld(t)
	in := w.newThread()
	hasFooter := func() bool {
		p := newPost(in, "QA", "hello")
		w.post(p)
		page, err := w.chat.api.page(t.Context(), string(in.ID), "")
		content := page[len(page)-1].Content
		w.equal([]any{unmarked(content), err}, []any{"hello", nil})
		return strings.Contains(content, markerOf(p.Key).footer())
	}
	w.equal([]bool{hasFooter(), hasFooter()}, []bool{true, false})
	w.StripInvisible()
	w.equal([]bool{hasFooter(), hasFooter(), hasFooter()}, []bool{false, true, true})
}

func TestFindReadsPastPages(t *testing.T) {
	w := newWorld(t)
	p := newPost(w.newThread(), "QA", "buried")
	want := w.post(p)
	for range 250 {
		w.Reply(w.ines, p.Thread, "a copy "+markerOf(p.Key).invisible())
	}
	r, _, err := w.chat.Find(t.Context(), p)
	w.equal([]any{r, err}, []any{want, nil})
}

func TestFindDoesNotTakeHiddenForAbsent(t *testing.T) {
	w := newWorld(t)
	p := newPost(w.newThread(), "QA", "there")
	w.post(p)
	w.Deny(w.dev, fakediscord.ReadHistory)
	_, _, err := w.chat.Find(t.Context(), p)
	w.fails(err, core.Refused, "Read Message History")

	w.Deny(w.dev, 0)
	w.SetMessageContent(false)
	_, _, err = w.chat.Find(t.Context(), p)
	w.fails(err, core.NotSent, "Message Content")
}

func TestHungPostEndsWithItsContext(t *testing.T) {
	w := newWorld(t)
	p := newPost(w.newThread(), "", "once")
	w.FailPosts(fakediscord.LandedHang)
	ctx, cancel := context.WithCancel(t.Context())
	var wg sync.WaitGroup
	wg.Go(func() {
		_, err := w.chat.Post(ctx, p)
		w.fails(err, core.Unknown, "no answer")
	})
	w.until("it lands", func() bool { return len(w.Posts(p.Thread)) == 1 })
	cancel()
	wg.Wait()
	w.post(p) // the nonce makes this harmless
	w.equal(w.lines(p.Thread), []string{"baton: once"})
}

func TestAgentKeepsItsNameWithoutAWebhook(t *testing.T) {
	t.Parallel()
	for sender, harm := range map[string]func(*world){
		"Denied":                func(w *world) { w.Deny(w.dev, fakediscord.ManageWebhooks) },
		"Full":                  func(w *world) { w.AddWebhooks(w.dev, 15) },
		"Discord_Bot":           func(*world) {},
		"here":                  func(*world) {},
		strings.Repeat("𝒜", 64): func(*world) {},
	} {
		t.Run(sender, func(t *testing.T) {
			w := newWorld(t)
			harm(w)
			text := strings.Repeat("a", textLimit)
			p := newPost(w.newThread(), sender, text)
			p.Notify = w.ines
			w.post(p)
			w.equal(w.lines(p.Thread), []string{sender + ": " + text + "\n@ines"})
			requests := w.Requests()
			w.post(newPost(p.Thread, sender, "again"))
			w.equal(w.Requests()-requests, 1)
		})
	}
}

func TestOneWebhookIsSharedAndRepaired(t *testing.T) {
	w := newWorld(t)
	w.AddWebhooks(w.dev, 1)
	var wg sync.WaitGroup
	for range 6 {
		wg.Go(func() {
			_, err := w.chat.Post(t.Context(), newPost(w.newThread(), "QA", "hello"))
			w.equal(err, nil)
		})
	}
	wg.Wait()
	w.restart()
	w.post(newPost(w.newThread(), "Lead", "hello"))
	w.equal(w.DeleteWebhooks(), 2)
	w.post(newPost(w.newThread(), "Lead", "hello"))
	w.equal(w.DeleteWebhooks(), 1)
}

func TestOutcomes(t *testing.T) {
	w := newWorld(t)
	post := func(in core.Thread, file *core.File) error {
		p := newPost(in, "QA", "hello")
		p.File = file
		_, err := w.chat.Post(t.Context(), p)
		return err
	}
	w.fails(post(top("404"), nil), core.Refused, "does not exist")
	w.fails(post(w.newThread(), &core.File{Name: "big", Data: make([]byte, 10<<20+1)}), core.Refused, "larger")

	locked, deleted, unmade := w.newThread(), w.Say(w.ines, w.dev, "oops"), w.newThread()
	w.CloseThread(locked)
	w.fails(post(locked, nil), core.Refused, "locked")
	w.Delete(deleted)
	w.fails(post(deleted.Thread, nil), core.Refused, "deleted")

	w.FailRequests("/threads", fakechat.LandedError)
	w.fails(post(unmade, nil), core.NotSent, "502")
	w.equal([]any{post(unmade, nil), w.ThreadName(unmade), w.lines(unmade)}, []any{nil, "A title", []string{"QA: hello"}})

	w.RevokeToken()
	w.fails(post(w.newThread(), nil), core.NotSent, "DISCORD_BOT_TOKEN")
}

func TestRateLimitsAreReturnedAndRemembered(t *testing.T) {
	t.Parallel()
	for name, fault := range map[string]fakechat.Fault{"global": fakediscord.GlobalLimit, "in HTML": fakediscord.ProxyLimit, "ban": fakediscord.Banned} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.FailPosts(fault)
			_, err := w.chat.Post(t.Context(), newPost(w.newThread(), "QA", "hello"))
			w.fails(err, core.NotSent, "rate limit")
			w.equal(waitOf(err), time.Minute)

			requests := w.Requests()
			_, err = w.chat.Post(t.Context(), newPost(w.newThread(), "", "elsewhere"))
			w.fails(err, core.NotSent, "rate limit")
			w.equal(w.Requests(), requests)
		})
	}
	t.Run("one route", func(t *testing.T) {
		w := newWorld(t)
		w.EnforceRateLimits()
		busy := w.newThread()
		for range 5 {
			w.post(newPost(busy, "", "hello"))
		}
		requests := w.Requests()
		_, err := w.chat.Post(t.Context(), newPost(busy, "", "one too many"))
		w.fails(err, core.NotSent, "rate limit")
		w.equal([]any{w.Requests(), waitOf(err) > 0}, []any{requests, true})
		w.post(newPost(w.newThread(), "", "elsewhere"))
	})
	t.Run("one route, many messages", func(t *testing.T) {
		w := newWorld(t)
		w.EnforceRateLimits()
		for range 5 {
			w.post(newPost(w.newThread(), "", "hello"))
		}
		requests := w.Requests()
		_, err := w.chat.Post(t.Context(), newPost(w.newThread(), "", "one thread too many"))
		w.fails(err, core.NotSent, "rate limit")
		w.equal(w.Requests(), requests)
	})
}

func TestPassingRefusalLosesNothing(t *testing.T) {
	w := newWorld(t)
	in := w.newThread()
	for fault, code := range map[fakechat.Fault]string{fakediscord.ProxyBlock: "40333", fakediscord.SendingOff: "40004", fakediscord.FeatureOff: "40006"} {
		w.FailPosts(fault)
		_, err := w.chat.Post(t.Context(), newPost(in, "", "hello"))
		w.fails(err, core.NotSent, code)
	}
	w.FailRequests("/messages", fakediscord.ProxyBlock)
	err := w.chat.Missed(t.Context(), core.Gap{Channels: []core.ChannelID{w.dev}}, func(core.Message) error { return nil })
	w.fails(err, core.NotSent, "40333")
}

func TestForbiddenTitleLosesNoPost(t *testing.T) {
	w := newWorld(t)
	for _, code := range []int{20031, 50035, 200001} {
		w.ForbidInNames("title", code)
		for _, sender := range []string{"QA", ""} {
			for _, in := range []core.Thread{w.newThread(), top(w.NewForum())} {
				in.ID = w.post(newPost(in, sender, "the title again")).Thread
				w.equal([]any{w.ThreadName(in), len(w.Posts(in))}, []any{"baton", 1})
			}
		}
	}
}

func TestOnlyNotifyPings(t *testing.T) {
	w := newWorld(t)
	in := w.newThread()
	text := fmt.Sprintf("@everyone @here <@&%s> <@%s>", w.NewGroup("ops"), w.NewPerson("tomas"))
	for _, sender := range []string{"QA", ""} {
		p := newPost(in, sender, text)
		p.Notify = w.ines
		if r := w.post(p); sender == "" {
			w.equal(w.chat.Edit(t.Context(), r.Message, p), nil)
		}
	}
	w.equal(w.Pings(), []core.UserID{w.ines, w.ines})
}

func TestSplit(t *testing.T) {
	w := newWorld(t)
	w.equal(w.chat.Split("#### Deep\n@everyone `@here`"), []string{"### Deep\n@\u200beveryone `@here`"})
	if table := w.chat.Split("| a | b |\n|---|---|\n| 1 | 2 |")[0]; !strings.HasPrefix(table, "```") {
		t.Errorf("the table is not fenced: %q", table)
	}
	in, long := w.newThread(), strings.Repeat("🙂", 3000)
	for _, part := range w.chat.Split(long) {
		w.post(newPost(in, "Discord", part))
	}
	w.equal(strings.ReplaceAll(strings.Join(w.lines(in), ""), "Discord: ", ""), long)
}

func TestEachPostLandsOnceOnAFlakyDiscord(t *testing.T) {
	w := newWorld(t)
	w.Misbehave(1, 0.3)
	for range 50 {
		in := w.newThread()
		for _, sender := range []string{"QA", "QA", "", ""} {
			p := newPost(in, sender, "the same")
			for landed, unknown := false, false; !landed; w.ExpireNonces() {
				var err error
				if unknown {
					_, landed, err = w.chat.Find(t.Context(), p)
					unknown = err != nil
				} else {
					_, err = w.chat.Post(t.Context(), p)
					landed, unknown = err == nil, outcomeOf(err) == core.Unknown
				}
				if outcomeOf(err) == core.Refused {
					t.Fatal(err)
				}
				time.Sleep(waitOf(err))
			}
		}
		w.equal(w.lines(in), []string{"QA: the same", "QA: the same", "baton: the same", "baton: the same"})
	}
}
