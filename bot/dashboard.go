package bot

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"syscall"

	"baton/adapters/web"
	"baton/adapters/web/api"
)

const (
	usualAddress = "127.0.0.1:7878"
	anyPort      = "127.0.0.1:0"
)

type dashboard struct {
	listener net.Listener
	base     string // "http://127.0.0.1:7878"
	token    string
	web      *web.Server
}

// SignInLink opens the dashboard. It holds the token.
func (b *Bot) SignInLink() string { return b.base + "/?token=" + b.token }

// listen takes the port and announces it. Requests wait there until Run.
func (b *Bot) listen(ctx context.Context) (err error) {
	if b.token, err = api.Token(b.home.DataDir); err != nil {
		return fmt.Errorf("cannot keep the dashboard's token: %w", err)
	}
	b.secrets.Learn(b.token)

	address := b.config.Listen
	b.listener, err = new(net.ListenConfig).Listen(ctx, "tcp", address)
	if errors.Is(err, syscall.EADDRINUSE) && address == usualAddress {
		b.log.Warn("the dashboard's usual port is taken, so it uses a free one; set listen under [web] to fix one", "taken", address)
		b.listener, err = new(net.ListenConfig).Listen(ctx, "tcp", anyPort)
	}
	if err != nil {
		return fmt.Errorf("the dashboard cannot %w; set listen under [web] to a free port, or to %q to have one picked", err, anyPort)
	}
	at := *b.listener.Addr().(*net.TCPAddr)
	if !at.IP.IsLoopback() {
		b.log.Warn("the dashboard can be reached from other machines, without encryption; whoever gets its token can run code here", "listen", address)
	}
	if at.IP.IsUnspecified() {
		at.IP = net.IPv4(127, 0, 0, 1)
	}
	b.base = "http://" + at.String()
	return api.Announce(b.home.DataDir, b.base)
}

func (b *Bot) openDashboard() (err error) {
	o := web.Options{
		Desk: b.desk, Intake: b.intake, Commands: b.commands, Chats: b.chats, Workspaces: b.pool.Workspaces, Check: b.runtime.Check,
		Data: b.home.DataDir, Log: b.log, Token: b.token, Owner: "owner", NoCLI: HasNoCLI(b.config),
	}
	o.Host, _, _ = net.SplitHostPort(b.config.Listen)
	for _, variable := range b.config.Environ {
		if name, ok := strings.CutPrefix(variable, "USER="); ok && name != "" {
			o.Owner = name
		}
	}
	if b.solo != nil {
		o.Followed = b.followed
	}
	b.web, err = web.New(o)
	return err
}

func (b *Bot) closeDashboard() error {
	if b.listener != nil {
		b.listener.Close() // Run has, if it ran
	}
	return api.Announce(b.home.DataDir, "")
}
