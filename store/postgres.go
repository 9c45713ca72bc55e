package store

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"net"
	"reflect"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/riverqueue/river"
	"gorm.io/driver/postgres"
	"gorm.io/gorm"
	"gorm.io/gorm/clause"
	"gorm.io/gorm/logger"

	"baton/core"
)

// The keys of advisory locks: "baton" in ASCII, and a number.
const (
	writeLock = 0x6261746f6e_00 + iota
	migrationLock
)

const (
	connectFor = 10 * time.Second
	writeFor   = time.Minute // a connection that has gone silent must not hold the writer for ever
)

// Postgres says how to reach a database that several machines share.
type Postgres struct {
	URL   string
	Data  core.DataDir  // this machine's, whose files are copied there
	Stall time.Duration // how long a process may stand still in a transaction before that is undone
}

// shared is what a Store has only on PostgreSQL.
type shared struct {
	Postgres
	config *pgx.ConnConfig
	origin string // marks this process's notifications
	queue  *river.Client[*sql.Tx]
	line   sync.Mutex // where ordinary writes wait
	unsure bool       // a COMMIT failed, and may have taken effect all the same
}

// Shared reports whether the store is on PostgreSQL, where other machines may use it too.
func (q Queries) Shared() bool { return q.db.Name() == "postgres" }

// Open connects, and makes the tables or brings them up to date.
func (p Postgres) Open(ctx context.Context) (*Store, error) {
	config, err := p.parse()
	if err != nil {
		return nil, err
	}
	if err := migratePostgres(ctx, config); err != nil {
		return nil, err
	}
	config.RuntimeParams["idle_in_transaction_session_timeout"] = fmt.Sprint(p.Stall.Milliseconds())
	config.RuntimeParams["statement_timeout"] = fmt.Sprint(writeFor.Milliseconds())
	pg := &shared{Postgres: p, config: config, origin: rand.Text()}
	if pg.queue, err = newSender(); err != nil {
		return nil, err
	}
	writer, err := connectPostgres(config, 1)
	if err != nil {
		return nil, err
	}
	reader, err := connectPostgres(config, readers)
	if err != nil {
		return nil, errors.Join(err, disconnect(writer))
	}
	return newStore(reader, writer, pg), nil
}

// Inspect is the package's Inspect for PostgreSQL.
func (p Postgres) Inspect(ctx context.Context) (*File, error) {
	config, err := p.parse()
	if err != nil {
		return nil, err
	}
	db, err := connectPostgres(config, readers)
	if err != nil {
		return nil, err
	}
	return &File{Queries{db: db.WithContext(ctx)}, postgresName}, nil
}

func (p Postgres) parse() (*pgx.ConnConfig, error) {
	config, err := pgx.ParseConfig(p.URL)
	if err != nil { // its text may quote the password
		return nil, errors.New("BATON_DATABASE_URL cannot be read; write it like postgres://USER:PASSWORD@HOST/DATABASE, with special characters percent-encoded")
	}
	config.ConnectTimeout = connectFor
	config.DialFunc = new(net.Dialer).DialContext // Go's keep-alives notice a dead peer sooner than pgx's
	config.RuntimeParams["application_name"] = "baton"
	// Under a stricter level, a writer would not see what was committed while it waited for its turn.
	config.RuntimeParams["default_transaction_isolation"] = "read committed"
	return config, nil
}

func connectPostgres(config *pgx.ConnConfig, connections int) (*gorm.DB, error) {
	pool := stdlib.OpenDB(*config.Copy())
	pool.SetMaxOpenConns(connections)
	pool.SetMaxIdleConns(connections)
	dialect := cleanText{postgres.Dialector{Config: &postgres.Config{Conn: pool}}}
	db, err := gorm.Open(dialect, &gorm.Config{Logger: logger.Discard, SkipDefaultTransaction: true})
	if err != nil {
		pool.Close()
		return nil, fmt.Errorf("PostgreSQL cannot be reached: %w; check that it runs, and BATON_DATABASE_URL", err)
	}
	return db, nil
}

// cleanText replaces what PostgreSQL refuses in any text, even one that is only compared.
type cleanText struct{ postgres.Dialector }

func (d cleanText) BindVarTo(w clause.Writer, statement *gorm.Statement, v any) {
	if text := reflect.ValueOf(v); text.Kind() == reflect.String && len(statement.Vars) > 0 {
		statement.Vars[len(statement.Vars)-1] = storable(text.String())
	}
	d.Dialector.BindVarTo(w, statement, v)
}

func storable(text string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\x00", "\uFFFD")
}
