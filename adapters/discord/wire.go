package discord

import (
	"cmp"
	"strconv"
	"time"

	"github.com/bwmarrin/discordgo"
)

// These are Discord's shapes. The library's own lack fields that baton needs,
// and lose a whole message or page over one component that they do not know.

type user struct {
	ID         string  `json:"id"`
	Username   string  `json:"username"`
	GlobalName string  `json:"global_name"`
	Bot        bool    `json:"bot"`
	Member     *member `json:"member"` // only in a list of mentions
}

// name is what the server shows for a user who may be a member of it.
func (u user) name(m *member) string {
	if m != nil && m.Nick != "" {
		return m.Nick
	}
	return cmp.Or(u.GlobalName, u.Username)
}

type member struct {
	User  user     `json:"user"` // only in an interaction
	Nick  string   `json:"nick"`
	Roles []string `json:"roles"`
}

type role struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	Tags struct {
		BotID string `json:"bot_id"`
	} `json:"tags"`
}

type channel struct {
	ID            string                 `json:"id"`
	Type          discordgo.ChannelType  `json:"type"`
	GuildID       string                 `json:"guild_id"`
	ParentID      string                 `json:"parent_id"` // the category, unless this is a thread
	Name          string                 `json:"name"`
	Flags         discordgo.ChannelFlags `json:"flags"`
	LastMessageID string                 `json:"last_message_id"`
	Thread        struct {
		Archived   bool      `json:"archived"`
		ArchivedAt time.Time `json:"archive_timestamp"`
	} `json:"thread_metadata"`
}

func directChannel(id string) channel { return channel{ID: id, Type: discordgo.ChannelTypeDM} }

func (ch channel) isDirect() bool { return ch.Type == discordgo.ChannelTypeDM }

// isHidden tells of a channel that the bot may not view, whose fields Discord fills with stand-ins.
func (ch channel) isHidden() bool { return ch.Flags&(1<<17) != 0 }

func (ch channel) isThread() bool { return (&discordgo.Channel{Type: ch.Type}).IsThread() }

func (ch channel) isForum() bool {
	return ch.Type == discordgo.ChannelTypeGuildForum || ch.Type == discordgo.ChannelTypeGuildMedia
}

type message struct {
	body
	ID            string                 `json:"id"`
	Type          discordgo.MessageType  `json:"type"`
	Flags         discordgo.MessageFlags `json:"flags"`
	ChannelID     string                 `json:"channel_id"`
	GuildID       string                 `json:"guild_id"` // not over REST
	Member        *member                `json:"member"`   // not over REST
	Author        user                   `json:"author"`
	WebhookID     string                 `json:"webhook_id"`
	ApplicationID string                 `json:"application_id"`
	EditedAt      time.Time              `json:"edited_timestamp"`
	RepliesTo     *message               `json:"referenced_message"`
	Forwards      []struct {
		Message body `json:"message"`
	} `json:"message_snapshots"`
}

// body is the part of a message that a forward carries too.
type body struct {
	Content     string       `json:"content"`
	Mentions    []user       `json:"mentions"`
	Attachments []attachment `json:"attachments"`
	Embeds      []embed      `json:"embeds"`
	Components  []component  `json:"components"`
}

// spoken tells what somebody said from notices of pins, renames and the like.
func (m message) spoken() bool {
	return m.Author.ID != "" && (m.Type == discordgo.MessageTypeDefault || m.Type == discordgo.MessageTypeReply)
}

type attachment struct {
	ID       string `json:"id"`
	Filename string `json:"filename"`
	Size     int64  `json:"size"`
	URL      string `json:"url"`
}

type embed struct {
	Title       string `json:"title"`
	URL         string `json:"url"`
	Description string `json:"description"`
	Author      struct {
		Name string `json:"name"`
	} `json:"author"`
	Fields []struct {
		Name  string `json:"name"`
		Value string `json:"value"`
	} `json:"fields"`
	Footer struct {
		Text string `json:"text"`
	} `json:"footer"`
}

type component struct {
	Content    string      `json:"content"`
	Components []component `json:"components"`
}

// An id holds the time of its making, in milliseconds since 2015.
const (
	idEpoch     = 1420070400000
	idTimeShift = 22
)

func timeOf(id string) time.Time {
	n, _ := strconv.ParseInt(id, 10, 64) // "" stands for the beginning of time
	return time.UnixMilli(n>>idTimeShift + idEpoch)
}

// idBefore is smaller than every id made at t or later.
func idBefore(t time.Time) string {
	return strconv.FormatInt(max(max(t.UnixMilli()-idEpoch, 0)<<idTimeShift-1, 0), 10)
}

func compareIDs(a, b string) int { return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b)) }
