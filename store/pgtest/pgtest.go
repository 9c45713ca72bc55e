// Package pgtest gives tests PostgreSQL databases that go away with them.
package pgtest

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
)

// Variable, if set, names a throwaway server, and so has the suites that ask for a Database run on PostgreSQL.
const Variable = "BATON_TEST_POSTGRES"

// Database returns the address of a new, empty database, or "" if the tests run on SQLite.
func Database(t testing.TB) string {
	server := os.Getenv(Variable)
	if server == "" {
		return ""
	}
	name := "test_" + strings.ToLower(rand.Text())
	config := execute(t, server, "CREATE DATABASE "+name+" TEMPLATE template0 ENCODING 'UTF8'")
	t.Cleanup(func() { execute(t, server, "DROP DATABASE "+name+" WITH (FORCE)") })
	where := url.Values{"host": {config.Host}, "port": {fmt.Sprint(config.Port)}, "sslmode": {"disable"}}
	return (&url.URL{Scheme: "postgres", User: url.UserPassword(config.User, config.Password), Path: "/" + name, RawQuery: where.Encode()}).String()
}

func execute(t testing.TB, server, statement string) *pgx.ConnConfig {
	ctx := context.Background()
	conn, err := pgx.Connect(ctx, server)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close(ctx)
	if _, err := conn.Exec(ctx, statement); err != nil {
		t.Fatal(err)
	}
	return conn.Config()
}
