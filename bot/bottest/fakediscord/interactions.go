package fakediscord

import (
	"cmp"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"baton/bot/bottest/fakechat"
	"baton/core"
)

// Types of interactions, and of the answers to them.
const (
	commandInteraction      = 2
	pressInteraction        = 3
	autocompleteInteraction = 4

	answerMessage = 4
	answerLater   = 5
	updateLater   = 6
	answerUpdate  = 7
	answerChoices = 8
)

const (
	answerWithin  = 3 * time.Second
	tokenLifetime = 15 * time.Minute
	deferredLimit = 10 * time.Second // how long a person waits for a deferred answer
)

type interaction struct {
	id        string
	kind      int
	sentAt    time.Time
	onPrivate bool // the pressed button is on a private reply

	callback   int // 0 until it is answered
	answeredAt time.Time
	original   *reply // the first reply, or the message whose button was pressed
	followUps  []reply
	choices    []choice
	requests   int
}

type reply struct {
	text    string
	rows    []row
	private bool
	loading bool
}

func (s *Server) Command(by core.UserID, in core.ChannelID, name string, options ...core.Option) (fakechat.Answer, error) {
	it, err := s.runCommand(commandInteraction, by, in, name, options, "")
	return s.answerTo(it, err)
}

// Complete returns the suggestions while the last of the options is being typed.
func (s *Server) Complete(by core.UserID, in core.ChannelID, name string, options ...core.Option) ([]core.Suggestion, error) {
	it, err := s.runCommand(autocompleteInteraction, by, in, name, options, options[len(options)-1].Name)
	if err != nil {
		return nil, err
	}
	return read(s, func() (list []core.Suggestion) {
		for _, c := range it.choices {
			list = append(list, core.Suggestion{Label: c.Name, Value: c.Value})
		}
		return list
	}), nil
}

// runCommand takes a thread's id for a channel's too.
func (s *Server) runCommand(kind int, by core.UserID, in core.ChannelID, name string, options []core.Option, focused string) (*interaction, error) {
	s.await(deferredLimit, func() bool { return s.commands != nil }) // baton registers them just after it connects
	done := s.change()
	data, err := s.commandData(name, options, focused)
	ch := s.channel(in)
	done()
	if err != nil {
		return nil, err
	}
	return s.interact(&interaction{kind: kind}, by, ch, Object{"data": data})
}

func (s *Server) Press(by core.UserID, in core.Thread, button core.Button) (fakechat.Answer, error) {
	done := s.change()
	ch := cmp.Or(s.channels[string(in.ID)], s.channel(in.Channel.ID))
	it, flags := &interaction{kind: pressInteraction, onPrivate: s.private[button.Action]}, 0
	done()
	if it.onPrivate {
		flags = ephemeral
	}
	return s.answerTo(s.interact(it, by, ch, Object{
		"data":    Object{"component_type": 2, "custom_id": button.Action},
		"message": Object{"id": "81000000000000007", "channel_id": ch.id, "flags": flags},
	}))
}

// interact sends the event and waits for its acknowledgement.
func (s *Server) interact(it *interaction, by core.UserID, ch *channel, event Object) (*interaction, error) {
	done := s.change()
	token, who := newSecret(), s.user(by)
	it.id, it.sentAt = s.newID(time.Now()), time.Now()
	s.interactions[token] = it
	event["id"], event["type"], event["token"], event["application_id"] = it.id, it.kind, token, ApplicationID
	event["channel_id"], event["channel"] = ch.id, ch.object()
	if ch.kind == directChannel {
		event["user"] = who
	} else {
		member := who.member()
		member["user"] = who
		event["guild_id"], event["member"] = GuildID, member
	}
	s.dispatch("INTERACTION_CREATE", event)
	done()

	if !s.await(answerWithin, func() bool { return it.callback != 0 }) {
		return nil, errors.New("the application did not respond within three seconds")
	}
	return it, nil
}

// answerTo waits as a person does: nothing says that a reply is complete, so
// it is taken to be once no more comes.
func (s *Server) answerTo(it *interaction, err error) (fakechat.Answer, error) {
	if err != nil {
		return fakechat.Answer{}, err
	}
	if !s.await(deferredLimit, func() bool { return it.original == nil || !it.original.loading }) {
		return fakechat.Answer{}, errors.New("the application is still thinking")
	}
	for more := true; more; {
		var seen int
		pause := read(s, func() time.Duration {
			seen = it.requests
			return it.pause()
		})
		more = s.await(pause, func() bool { return it.requests > seen })
	}

	return read(s, func() (a fakechat.Answer) {
		var texts []string
		for _, r := range it.replies() {
			texts, a.Public, a.Buttons = append(texts, s.shown(r.text)), a.Public || !r.private, append(a.Buttons, buttonsOf(r.rows)...)
		}
		a.Text = strings.Join(texts, "\n")
		return a
	}), nil
}

func (it *interaction) replies() []reply {
	if it.original == nil {
		return it.followUps
	}
	return append([]reply{*it.original}, it.followUps...)
}

// pause is long where more is likely to come, so that a busy machine cuts no reply short.
func (it *interaction) pause() time.Duration {
	replies := it.replies()
	deferred := it.answeredAt.Sub(it.sentAt) > time.Second
	switch {
	case deferred && len(replies) == 0 && it.kind == pressInteraction:
		return answerWithin
	case len(replies) > 0 && len(replies[len(replies)-1].rows) > 0: // buttons come last
		return 0
	case deferred || it.callback == answerLater || len(replies) > 0 && len(replies[len(replies)-1].text) > maxContent/3:
		return 500 * time.Millisecond
	}
	return 20 * time.Millisecond
}

func (s *Server) newReply(d draft, private bool) *reply {
	s.ping(d)
	r := &reply{text: d.Content, rows: d.rows(nil), private: private}
	for _, b := range buttonsOf(r.rows) {
		s.private[b.Action] = private
	}
	return r
}

func (s *Server) postCallback(r *request) *answer {
	it := s.interactions[r.PathValue("token")]
	var body struct {
		Type int `json:"type"`
		Data struct {
			draft
			Choices *[]choice `json:"choices"`
		} `json:"data"`
	}
	fitting := map[int][]int{
		commandInteraction:      {answerMessage, answerLater},
		pressInteraction:        {answerMessage, answerLater, updateLater, answerUpdate},
		autocompleteInteraction: {answerChoices},
	}
	switch refusal := s.decode(r, &body); {
	case refusal != nil:
		return refusal
	case it != nil && it.callback != 0:
		return fail(http.StatusBadRequest, 40060, "Interaction has already been acknowledged.")
	case it == nil || it.id != r.PathValue("id") || time.Since(it.sentAt) > answerWithin:
		return fail(http.StatusNotFound, 10062, "Unknown interaction")
	case !slices.Contains(fitting[it.kind], body.Type):
		return s.malformed(r, "an answer of type %d to an interaction of type %d", body.Type, it.kind)
	}

	d := body.Data.draft
	private := d.Flags&ephemeral != 0
	switch body.Type {
	case answerMessage, answerUpdate:
		if refusal := s.check(r, &d); refusal != nil {
			return refusal
		}
		if body.Type == answerUpdate {
			private = it.onPrivate
		}
		it.original = s.newReply(d, private)
	case answerLater:
		it.original = &reply{private: private, loading: true}
	case answerChoices:
		if body.Data.Choices == nil || checkChoices(*body.Data.Choices) != nil {
			return s.malformed(r, "missing or bad choices")
		}
		it.choices = *body.Data.Choices
	}
	it.callback, it.answeredAt = body.Type, time.Now()
	return noContent
}

// answered returns the interaction whose token is in the path, while that is good.
func (s *Server) answered(r *request) (*interaction, *answer) {
	it := s.interactions[r.PathValue("token")]
	if it == nil || it.callback == 0 || time.Since(it.sentAt) > tokenLifetime {
		return nil, unknownWebhook
	}
	it.requests++
	return it, nil
}

func (s *Server) postFollowUp(r *request) *answer {
	it, refusal := s.answered(r)
	d, malformed := s.readDraft(r)
	switch refusal = cmp.Or(refusal, malformed); {
	case refusal != nil:
		return refusal
	case it.original != nil && it.original.loading: // it fills the placeholder, whatever its own flags say
		it.original = s.newReply(d, it.original.private)
	default:
		it.followUps = append(it.followUps, *s.newReply(d, d.Flags&ephemeral != 0))
	}
	return ok(Object{"id": s.newID(time.Now())})
}

func (s *Server) patchOriginal(r *request) *answer {
	it, refusal := s.answered(r)
	d, malformed := s.readDraft(r)
	if refusal = cmp.Or(refusal, malformed); refusal != nil {
		return refusal
	}
	it.original = s.newReply(d, it.onPrivate || it.original != nil && it.original.private)
	return ok(Object{"id": it.id})
}

func (s *Server) deleteOriginal(r *request) *answer {
	it, refusal := s.answered(r)
	if refusal != nil {
		return refusal
	}
	if it.callback == updateLater || it.callback == answerUpdate {
		s.violate("deleted the message whose button was pressed")
	}
	it.original = nil
	return noContent
}
